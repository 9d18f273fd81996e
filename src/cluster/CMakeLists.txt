weir_layer(cluster USES weir_engine
           PRIVATE ${ZOOKEEPER_LIBRARY} PkgConfig::httplib PkgConfig::ssl PkgConfig::crypto)
