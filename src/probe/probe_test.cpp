#include <linux/perf_event.h>

#include <gmock/gmock.h>

#include "base/error.h"
#include "probe/command.h"
#include "probe/recorder.h"
#include "probe/symbol_table.h"
#include "probe/views.h"

namespace weir::probe {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Probe, PatternsMatchParts) {
  const std::tuple<const char*, const char*, bool> cases[] = {
      {"b.c", "a.b.c.d", true}, {"^b", "ab", false},    {"^a*c$", "abbc", true},
      {"^a*c$", "abcd", false}, {"a*a", "a", false},    {"^ab$", "ab", true},
      {"^ab$", "abab", false},  {"A$B", "xA$By", true}, {"^*b", "ab", true},
      {"a*b*c", "cba", false},  {"*", "", true}};
  for (const auto& [pattern, text, expected] : cases)
    EXPECT_EQ(matches(pattern, text), expected) << pattern << " on " << text;
}

TEST(Probe, NamesFunctionsWithoutTheirTypes) {
  const std::pair<const char*, const char*> cases[] = {
      {"memcpy", "memcpy"},
      {"_ZNK4weir12_GLOBAL__N_14Calc5applyERKNS_5BatchEl.cold", "weir::Calc::apply"},
      {"_Z3maxIiET_S0_S0_", "max<int>"},
      {"_ZZ4mainENKUliE_clEi", "main::{lambda#1}::operator"},
      {"_ZNSt17_Function_handlerIFvvEZ4mainEUlvE_E9_M_invokeERKSt9_Any_data", "main::{lambda#1}"},
      {"_Znwm", "operator new"},
      {"java.lang.Object a.B$C.run(int, java.lang.String[])", "a.B$C.run"},
      {"StubRoutines (2)", "StubRoutines (2)"},
      {"_Zbroken", "_Zbroken"}};
  for (const auto& [symbol, name] : cases) EXPECT_EQ(function_name(symbol), name);
}

TEST(Probe, APerfMapNamesOnlyWhatItCovers) {
  const SymbolTable table = parse_perf_map("0x20 0x10 void a.B.c()\nnonsense\n10 8 first\n");
  EXPECT_EQ(*table.find(0x17), "first");
  EXPECT_EQ(*table.find(0x20), "void a.B.c()");
  for (const uint64_t address : {0xF, 0x18, 0x30}) EXPECT_EQ(table.find(address), nullptr);
}

TEST(Probe, AWrongRuleIsPointedAt) {
  const std::pair<const char*, const char*> cases[] = {
      {"# fine\nframe x", "belongs to no operation"},
      {"\n[mine x]", "does not name an operation"},
      {"[engine x]\r\nfrme y", "did you mean 'frame'"},
      {"[engine x]\nframe", "nothing follows"},
      {"\ninclude storm", "there are no rules for 'storm'"}};
  for (const auto& [text, message] : cases) {
    try {
      const Rules rules("mine.rules", text);
      ADD_FAILURE() << text;
    } catch (const SqlError& error) {
      EXPECT_THAT(render(error), testing::AllOf(HasSubstr(message), HasSubstr("mine.rules:2:1")));
    }
  }
}

Profile profile_of(const std::map<Stack, uint64_t>& stacks) {
  return {.method = "ebpf",
          .seconds = 1,
          .processes = {{.id = 1, .name = "java", .cpu_seconds = 2}},
          .stacks = stacks,
          .samples_kernel = true,
          .cpu_seconds = 2};
}

TEST(Probe, TheInnermostKnownFrameDecides) {
  const std::string task = "org.apache.flink.streaming.runtime.tasks.StreamTask.invoke";
  const std::string calc = "StreamExecCalc$7.processElement";
  const std::string join = "org.apache.flink.table.runtime.operators.join.X.processElement1";
  const std::string slot = "com.hazelcast.jet.impl.execution.ProcessorTasklet.call";
  const std::tuple<const char*, std::vector<std::string>, const char*> cases[] = {
      {"", {"java.util.HashMap.get", join, calc, task}, "Join"},
      {"", {calc, join, task}, "Filter and project"},
      {"", {"com.example.Score.eval", calc, task}, "Scoring"},
      {"", {"org.apache.flink.streaming.runtime.X.y", calc, task}, "Filter and project"},
      {"GC Thread#0", {task}, "Mailbox and waiting"},
      {"GC Thread#0", {"[libjvm.so]"}, "Garbage collection"},
      {"", {"com.hazelcast.jet.impl.processor.SlidingWindowP.tryProcess", slot}, "Window"},
      {"", {"org.apache.spark.sql.catalyst.json.JacksonParser.parse"}, "Decode"},
      {"", {"memcpy", "weir::Combiner::push", "weir::Task::run"}, "Combine"},
      {"", {"main"}, "no rule matches"}};
  const Rules own[] = {Rules("own", "[application Scoring]\nframe ^com.example.")};
  for (const auto& [thread, frames, expected] : cases) {
    const Profile profile = profile_of({{{1, thread, frames}, 1}});
    EXPECT_EQ(attribute(profile, own, std::nullopt).operations.at(0).first.name, expected)
        << frames[0];
  }
}

TEST(Probe, SharesCostsOutBySamples) {
  Profile profile =
      profile_of({{{1, "", {"weir::Calc::apply"}}, 300}, {{1, "", {"weir::Exchange::send"}}, 100}});
  EXPECT_THAT(as_json(profile, attribute(profile, {}, {})),
              HasSubstr(R"("instructions_per_byte": null)"));
  EXPECT_THAT(as_table(profile, attribute(profile, {}, {})), Not(HasSubstr("a byte")));

  profile.events = profile.processes[0].events = {8'000'000, 4'000'000};
  profile.bytes = {.sockets = 1'000'000};
  const Attribution whole = attribute(profile, {}, {});
  const Share& calc = whole.sides.at(Operation::Side::Application);
  EXPECT_DOUBLE_EQ(calc.cpu_seconds, 1.5);
  EXPECT_NEAR(calc.margin, 0.045, 0.001);
  EXPECT_EQ(calc.instructions, 6'000'000);
  EXPECT_THAT(as_json(profile, whole), HasSubstr(R"("instructions_per_byte": 6.0)"));
  EXPECT_THAT(as_table(profile, whole), HasSubstr("6.00 ± 0.36"));

  profile.samples_kernel = false;
  profile.kernel_seconds = 1;
  const Attribution half = attribute(profile, {}, {});
  EXPECT_DOUBLE_EQ(half.sides.at(Operation::Side::Application).cpu_seconds, 0.75);
  EXPECT_EQ(half.operations.back().first.name, "kernel, not sampled");
  EXPECT_DOUBLE_EQ(half.operations.back().second.share, 0.5);
}

TEST(Probe, NamesStayText) {
  const Profile profile = profile_of({{{1, "a;b\n", {"<script>&", "main"}}, 5}});
  EXPECT_EQ(as_folded_stacks(profile), "java;a:b\\n;main;<script>& 5\n");
  EXPECT_THAT(as_flame_graph(profile, attribute(profile, {}, {})),
              testing::AllOf(HasSubstr("&lt;script&gt;&amp;"), Not(HasSubstr("<script"))));
}

// Software events stand in for the processor's, which not every machine has.
TEST(Probe, CountsEventsForEachProcess) {
  const std::string loop = "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done";
  Command command({"sh", "-c", "sh -c '" + loop + "'; true"});
  const Profile profile = record({.root = command.id(),
                                  .events = {{{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
                                              {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK}}},
                                  .release = [&] { command.release(); }});
  ASSERT_EQ(profile.processes.size(), 2);
  const auto [parent, child] =
      std::ranges::minmax(profile.processes, {}, &Profile::Member::cpu_seconds);
  ASSERT_TRUE(profile.events);
  EXPECT_GT(parent.events->instructions, 10);
  EXPECT_GT(child.events->cycles, parent.events->cycles);
  EXPECT_EQ(profile.events->cycles, parent.events->cycles + child.events->cycles);
}

}  // namespace
}  // namespace weir::probe
