weir_layer(simulate USES weir_engine)
