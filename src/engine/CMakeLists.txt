weir_layer(engine USES weir_compose weir_sql weir_operators weir_connectors)
