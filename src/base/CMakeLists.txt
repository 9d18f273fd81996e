weir_layer(base USES fmt::fmt Threads::Threads PRIVATE ${CCTZ_LIBRARY} PkgConfig::crypto
                                                      PkgConfig::xxhash)
