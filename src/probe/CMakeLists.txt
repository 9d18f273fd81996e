find_program(WEIR_BPF_COMPILER NAMES clang-19 clang REQUIRED)
pkg_check_modules(libbpf REQUIRED IMPORTED_TARGET libbpf)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)

# One object serves every kernel that describes its types, since libbpf relocates it on loading.
set(program ${CMAKE_CURRENT_BINARY_DIR}/probe.bpf.o)
list(TRANSFORM libbpf_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE bpf_includes)
add_custom_command(OUTPUT ${program}
                   COMMAND ${WEIR_BPF_COMPILER} -target bpf -O2 -g -Wall -Wextra -Werror
                           -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -DWEIR_${CMAKE_SYSTEM_PROCESSOR}
                           -I${PROJECT_SOURCE_DIR}/src ${bpf_includes}
                           -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
                           -c ${CMAKE_CURRENT_SOURCE_DIR}/probe.bpf.c -o ${program}
                   DEPENDS probe.bpf.c bpf_layout.h)

weir_layer(probe USES weir_base
           PRIVATE PkgConfig::libbpf PkgConfig::libelf CLI11::CLI11 nlohmann_json::nlohmann_json)
file(GLOB rules CONFIGURE_DEPENDS rules/*.rules)
set_source_files_properties(embedded.cpp PROPERTIES OBJECT_DEPENDS "${program};${rules}" COMPILE_DEFINITIONS
                            "WEIR_BPF_PROGRAM=\"${program}\";WEIR_RULES=\"${CMAKE_CURRENT_SOURCE_DIR}/rules\"")

add_executable(weir-probe main.cpp)
target_link_libraries(weir-probe PRIVATE weir_probe)
install(TARGETS weir-probe)
install(DIRECTORY rules/ DESTINATION share/weir/probe-rules)
