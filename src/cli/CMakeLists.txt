weir_layer(cli USES weir_api weir_cluster weir_simulate weir_server
           PRIVATE PkgConfig::httplib PkgConfig::ssl PkgConfig::crypto CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::libedit)

add_executable(weir main.cpp)
target_link_libraries(weir PRIVATE weir_cli Weir::allocator)
install(TARGETS weir)
