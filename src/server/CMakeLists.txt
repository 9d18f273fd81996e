weir_layer(server USES weir_engine PRIVATE nlohmann_json::nlohmann_json PkgConfig::httplib PkgConfig::ssl
                                         PkgConfig::crypto)

set(description ${PROJECT_SOURCE_DIR}/docs/openapi.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${description})
file(READ ${description} openapi)
file(CONFIGURE OUTPUT openapi.inc CONTENT "R\"json(@openapi@)json\"\n" @ONLY)
target_include_directories(weir_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/..)

if(WEIR_CONSOLE)
  set(bundle ${PROJECT_BINARY_DIR}/console)
  add_dependencies(weir_server weir_console)
  set_source_files_properties(console_files.cpp PROPERTIES COMPILE_DEFINITIONS WEIR_CONSOLE="${bundle}"
                              OBJECT_DEPENDS "${bundle}/index.html;${bundle}/console.js;${bundle}/console.css")
endif()
