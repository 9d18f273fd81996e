#include "probe/embedded.h"

#define WEIR_EMBED(name, path)                                                                \
  asm(".pushsection .rodata\n.balign 8\nprobe_" #name ":\n.incbin \"" path "\"\nprobe_" #name \
      "_end:\n.popsection");                                                                  \
  extern "C" [[gnu::visibility("hidden")]] const char probe_##name[], probe_##name##_end[]

WEIR_EMBED(program, WEIR_BPF_PROGRAM);
WEIR_EMBED(flink, WEIR_RULES "/flink.rules");
WEIR_EMBED(jet, WEIR_RULES "/jet.rules");
WEIR_EMBED(spark, WEIR_RULES "/spark.rules");
WEIR_EMBED(weir, WEIR_RULES "/weir.rules");
WEIR_EMBED(jvm, WEIR_RULES "/jvm.rules");

namespace weir::probe {

std::string_view kernel_program() { return {probe_program, probe_program_end}; }

std::span<const RuleText> shipped_rules() {
  static const RuleText all[] = {{"flink", {probe_flink, probe_flink_end}},
                                 {"jet", {probe_jet, probe_jet_end}},
                                 {"spark", {probe_spark, probe_spark_end}},
                                 {"weir", {probe_weir, probe_weir_end}},
                                 {"jvm", {probe_jvm, probe_jvm_end}}};
  return all;
}

}  // namespace weir::probe
