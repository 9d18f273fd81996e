weir_layer(cluster USES weir_engine
           PRIVATE ${ZOOKEEPER_LIBRARY} PkgConfig::httplib PkgConfig::ssl PkgConfig::crypto)
if(TARGET cluster_test)
  target_link_libraries(cluster_test PRIVATE PkgConfig::httplib)
endif()
