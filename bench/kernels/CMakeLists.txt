# The hot loops by themselves, with Google Benchmark.
find_package(benchmark REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(weir-kernels ${sources})
target_link_libraries(weir-kernels PRIVATE weir_connectors weir_allocator benchmark::benchmark_main)
if(WEIR_BUILD_TESTS)
  add_test(NAME kernels_run COMMAND weir-kernels --benchmark_min_time=0 --benchmark_filter=-/4000000)
endif()
