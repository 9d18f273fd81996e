file(GLOB sources CONFIGURE_DEPENDS *.cpp cluster/*.cpp predict/*.cpp probe/*.cpp race/*.cpp)
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
add_executable(weir-bench ${sources})
# Its references share no code with the engine, whose answers they check.
target_include_directories(weir-bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(weir-bench PRIVATE fmt::fmt nlohmann_json::nlohmann_json simdjson::simdjson
                                         PkgConfig::httplib PkgConfig::ssl PkgConfig::crypto Threads::Threads)
target_compile_definitions(weir-bench PRIVATE WEIR_BUILD_TYPE="${CMAKE_BUILD_TYPE}")
set_source_files_properties(service_guard.cpp PROPERTIES COMPILE_DEFINITIONS
                            WEIR_SERVICES="${PROJECT_SOURCE_DIR}/tools/services")
set_source_files_properties(race/peer.cpp PROPERTIES COMPILE_DEFINITIONS
                            WEIR_PEERS="${CMAKE_CURRENT_SOURCE_DIR}/peers")
add_dependencies(weir-bench weir)
if(WEIR_PROBE)
  add_dependencies(weir-bench weir-probe)
endif()
add_subdirectory(s4)
add_subdirectory(compose)
add_subdirectory(kernels)

# The yardsticks get every instruction of the machine that builds them, so this is not installed.
set_source_files_properties(hand_loops.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")

if(WEIR_BUILD_TESTS)
  weir_tests(bench SOURCES histogram.cpp table.cpp table_test.cpp trade_monitor.cpp
                           trade_monitor_test.cpp USES fmt::fmt)
  target_include_directories(bench_test PRIVATE ${PROJECT_SOURCE_DIR})
  # Just long enough for windows to close before the input ends. Nothing is timed.
  add_test(NAME nexmark_answers COMMAND weir-bench nexmark --check --events 160000 --threads 2)
  add_test(NAME ysb_answers COMMAND weir-bench ysb --check --events 100000 --threads 2 --skew)
  add_test(NAME live_trades_answers
           COMMAND weir-bench trades --transport generator --window 10 --rate 30001 --seconds 3)
  # Weir's side of the race. The other engines take too long to fetch.
  add_test(NAME race_answers COMMAND weir-bench race --quick --engine weir --events 100000 --seconds 3
           --window 10 --part file --part layouts --part keys --part nexmark --part generator)
  add_test(NAME sharing_answers COMMAND weir-bench sharing --check)
  add_test(NAME s4_answers COMMAND weir-bench s4 --check)
  add_test(NAME checkpoints_answers COMMAND weir-bench checkpoints --quick --keys 100000 --events 1000000)
endif()
