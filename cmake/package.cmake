# What other projects link: libweir, and the targets of find_package(Weir).
include(CMakePackageConfigHelpers)

# The headers alone. A plugin needs no more, since the engine calls it and never the reverse.
add_library(weir_plugin INTERFACE)
target_compile_features(weir_plugin INTERFACE cxx_std_20)
target_include_directories(weir_plugin INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<INSTALL_INTERFACE:include>)

add_library(weir_library SHARED ${PROJECT_SOURCE_DIR}/src/cli/commands.cpp)
target_link_libraries(weir_library PUBLIC weir_plugin PRIVATE weir_cli)
target_link_options(weir_library PRIVATE -Wl,--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
# The headers' templates are compiled into programs, so each release is a library of its own.
set_target_properties(weir_library PROPERTIES OUTPUT_NAME weir SOVERSION ${PROJECT_VERSION}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                      LINK_LIBRARY_OVERRIDE_weir_api WHOLE_ARCHIVE)

# mimalloc's per-thread size classes are the pool that batches' buffers come from. The standard
# library comes first for its operator new, which throws where mimalloc's would abort.
add_library(weir_allocator INTERFACE)
if(NOT WEIR_SANITIZE)
  # By its run-time name, which needs no development package.
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${MIMALLOC_LIBRARY} OUTPUT_VARIABLE headers)
  string(REGEX MATCH "libmimalloc\\.so\\.[0-9]+" mimalloc_name "${headers}")
  target_link_libraries(weir_allocator INTERFACE
                        -Wl,--push-state,--no-as-needed,-lstdc++,-l:${mimalloc_name},--pop-state)
endif()

set_target_properties(weir_library PROPERTIES EXPORT_NAME weir)
set_target_properties(weir_plugin PROPERTIES EXPORT_NAME plugin)
set_target_properties(weir_allocator PROPERTIES EXPORT_NAME allocator)
add_library(Weir::weir ALIAS weir_library)
add_library(Weir::plugin ALIAS weir_plugin)
add_library(Weir::allocator ALIAS weir_allocator)

install(TARGETS weir_library weir_plugin weir_allocator EXPORT Weir LIBRARY DESTINATION lib)
install(DIRECTORY include/weir DESTINATION include)
install(EXPORT Weir NAMESPACE Weir:: FILE WeirConfig.cmake DESTINATION lib/cmake/Weir)
write_basic_package_version_file(WeirConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/WeirConfigVersion.cmake DESTINATION lib/cmake/Weir)
