weir_layer(compose USES weir_connectors weir_operators)
if(TARGET compose_test)
  target_link_libraries(compose_test PRIVATE weir_sql)
endif()
