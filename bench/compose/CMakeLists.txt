# It drives the product's own probes, through the simulator.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(bench_compose OBJECT ${sources})
target_include_directories(bench_compose PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_compose PRIVATE weir_simulate)
target_link_libraries(weir-bench PRIVATE bench_compose)
