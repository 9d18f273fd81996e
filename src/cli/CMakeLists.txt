weir_layer(cli USES weir_api weir_cluster weir_simulate weir_server
           PRIVATE PkgConfig::httplib PkgConfig::ssl PkgConfig::crypto CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::libedit)

add_executable(weir main.cpp)
target_link_libraries(weir PRIVATE weir_cli Weir::allocator)
install(TARGETS weir)

add_executable(weir_manual_writer manual/main.cpp)
target_link_libraries(weir_manual_writer PRIVATE weir_cli)
set(manual ${PROJECT_BINARY_DIR}/manual)
set_target_properties(weir_manual_writer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${manual})
add_custom_command(OUTPUT ${manual}/weir.1 ${manual}/weir.1.gz ${manual}/weir.bash ${manual}/_weir
                   COMMAND weir_manual_writer
                   COMMAND gzip --best --no-name --keep --force weir.1
                   DEPENDS weir_manual_writer WORKING_DIRECTORY ${manual})
add_custom_target(weir_manual ALL DEPENDS ${manual}/weir.1)
install(FILES ${manual}/weir.1.gz DESTINATION share/man/man1)
install(FILES ${manual}/weir.bash DESTINATION share/bash-completion/completions RENAME weir)
install(FILES ${manual}/_weir DESTINATION share/zsh/vendor-completions)
