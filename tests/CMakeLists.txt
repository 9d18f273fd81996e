add_library(weir_fuzz_targets STATIC fuzz/binary_targets.cpp fuzz/sample_rows.cpp fuzz/text_targets.cpp)
target_include_directories(weir_fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(weir_fuzz_targets PUBLIC weir_cluster)
set_source_files_properties(fuzz/findings_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            WEIR_FINDINGS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/findings")
# It links only with WEIR_FUZZ, and is otherwise there for the linter.
add_executable(weir-fuzz EXCLUDE_FROM_ALL fuzz/main.cpp)
target_link_libraries(weir-fuzz PRIVATE weir_fuzz_targets)
target_link_options(weir-fuzz PRIVATE -fsanitize=fuzzer)

add_library(weir_c11_threads OBJECT EXCLUDE_FROM_ALL sanitizers/c11_threads.cpp)
if(WEIR_SANITIZE MATCHES thread)
  target_link_libraries(weir PRIVATE weir_c11_threads)
  target_link_libraries(connectors_test PRIVATE weir_c11_threads)
endif()

file(GLOB sources CONFIGURE_DEPENDS engine/*.cpp elements/*.cpp node/*.cpp cluster/*.cpp)
weir_tests(simulated_jobs SOURCES ${sources} fuzz/findings_test.cpp
           USES weir_fuzz_targets weir_api weir_cluster PkgConfig::zstd)
target_include_directories(simulated_jobs_test PRIVATE ${PROJECT_SOURCE_DIR})
set_source_files_properties(engine/stored_state_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            WEIR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
set_source_files_properties(node/stored_node_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            WEIR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/node/fixtures")
set_source_files_properties(cluster/stored_cluster_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            WEIR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/cluster/fixtures")

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(conformance ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/conformance/run
                --weir $<TARGET_FILE:weir> --)
add_test(NAME conformance COMMAND ${conformance})
add_test(NAME conformance_4_threads_1_row COMMAND ${conformance} --threads 4 --batch-rows 1)
add_test(NAME conformance_1_thread_7_rows COMMAND ${conformance} --threads 1 --batch-rows 7)

add_test(NAME command_line COMMAND ${Python3_EXECUTABLE} -B -m unittest discover
                                   -s ${CMAKE_CURRENT_SOURCE_DIR} -p "cli*_test.py")
add_test(NAME random_queries COMMAND ${Python3_EXECUTABLE} -B
                                     ${CMAKE_CURRENT_SOURCE_DIR}/random_queries_test.py)
set_tests_properties(command_line random_queries PROPERTIES ENVIRONMENT
                     "WEIR=$<TARGET_FILE:weir>;WEIR_SANITIZE=${WEIR_SANITIZE}")

add_test(NAME installed COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/installed_test.py)
set(flags "-O1 -Wall -Werror")
if(WEIR_SANITIZE)
  string(APPEND flags " -fsanitize=${WEIR_SANITIZE}")
endif()
set_tests_properties(installed PROPERTIES ENVIRONMENT
                     "WEIR_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${flags}")

if(WEIR_CONSOLE)
  add_test(NAME console COMMAND ${PROJECT_SOURCE_DIR}/build/venv/bin/python -B
                                ${CMAKE_CURRENT_SOURCE_DIR}/console_test.py)
  set_tests_properties(console PROPERTIES ENVIRONMENT WEIR=$<TARGET_FILE:weir>)
endif()

# Against a real Kafka and PostgreSQL. `tools/setup.sh test` makes this Python.
add_test(NAME services COMMAND ${PROJECT_SOURCE_DIR}/build/venv/bin/python -B
                               ${CMAKE_CURRENT_SOURCE_DIR}/services/run_all.py)
set_tests_properties(services PROPERTIES ENVIRONMENT WEIR=$<TARGET_FILE:weir> TIMEOUT 2400)
