cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 LANGUAGES CXX)

# A project that takes Weir in, as with FetchContent, gets only the library and the command.
option(WEIR_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_CONSOLE "Build the console, which takes Node.js and npm" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_PROBE "Build weir-probe, which takes clang and libbpf" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_FUZZ "Build weir-fuzz, which takes clang" OFF)
set(WEIR_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/layer.cmake)

if(WEIR_CONSOLE)
  add_subdirectory(console)
endif()

# A layer may include only those before it; tools/check_layers.py reads this list.
set(WEIR_LAYERS base probe data expr plan sql state runtime operators formats connectors compose engine api cluster simulate server cli)
foreach(layer IN LISTS WEIR_LAYERS)
  if(WEIR_PROBE OR NOT layer STREQUAL "probe")
    add_subdirectory(src/${layer})
  endif()
endforeach()

include(cmake/package.cmake)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_subdirectory(examples)
add_subdirectory(bench)
if(WEIR_BUILD_TESTS)
  add_subdirectory(tests)
endif()

install(FILES LICENSE README.md CONTRIBUTING.md DESTINATION share/doc/weir)
install(DIRECTORY docs examples DESTINATION share/doc/weir)
set(CPACK_PACKAGE_CONTACT "The Weir authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A stream processor that runs Flink-dialect SQL")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/strip.cmake)
include(CPack)
