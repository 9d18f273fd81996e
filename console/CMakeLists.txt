find_program(NODE node)
find_program(NPM npm)
if(NOT NODE OR NOT NPM)
  message(FATAL_ERROR "The console needs node and npm. Install them, or add -DWEIR_CONSOLE=OFF.")
endif()

set(installed ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json)
add_custom_command(OUTPUT ${installed} COMMAND ${NPM} ci --loglevel=error DEPENDS package-lock.json
                   WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT index.html console.js console.css licenses.txt
                   COMMAND ${NODE} build.js ${CMAKE_CURRENT_BINARY_DIR}
                   DEPENDS ${installed} ${sources} build.js tsconfig.json
                   WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_target(weir_console DEPENDS index.html console.js console.css)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/licenses.txt DESTINATION share/doc/weir RENAME console-licenses.txt)
