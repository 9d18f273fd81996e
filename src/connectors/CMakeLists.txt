weir_layer(connectors USES weir_runtime weir_formats
           PRIVATE PkgConfig::libpq PkgConfig::rdkafka PkgConfig::re2
                   PkgConfig::lz4 ${SNAPPY_LIBRARY} PkgConfig::zstd ZLIB::ZLIB)
