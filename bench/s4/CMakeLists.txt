# It runs the engine in its own process, and so links that.
find_package(absl REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(bench_s4 OBJECT ${sources})
target_include_directories(bench_s4 PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_s4 PRIVATE weir_api absl::flat_hash_map nlohmann_json::nlohmann_json)
target_link_libraries(weir-bench PRIVATE bench_s4 Weir::allocator)
add_dependencies(weir-bench weir-s4)
