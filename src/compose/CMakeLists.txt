weir_layer(compose USES weir_connectors weir_operators)
