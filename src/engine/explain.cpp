#include "engine/explain.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "engine/monitor/diagnosis.h"

namespace weir {
namespace {

std::string figures(const JobReport& report, const JobReport::Operator& step) {
  const auto cpu_ns = static_cast<double>(step.cpu_ns);
  std::string text =
      fmt::format("{} in, {} out, cpu {:.1f} ms ({:.0f}%)", counted(step.rows_in, "row"),
                  with_commas(step.rows_out), cpu_ns / 1e6,
                  100 * cpu_ns / static_cast<double>(std::max<int64_t>(report.cpu_ns, 1)));
  if (step.rows_in > 0)
    text += fmt::format(", {:.1f} ns/row", cpu_ns / static_cast<double>(step.rows_in));
  if (step.events && step.events->cycles > 0 && step.rows_in > 0) {
    const auto instructions = static_cast<double>(step.events->instructions);
    text += fmt::format(", {:.0f} instructions/row at {:.2f} a cycle",
                        instructions / static_cast<double>(step.rows_in),
                        instructions / static_cast<double>(step.events->cycles));
  }
  if (step.state_bytes > 0) text += ", state " + format_bytes(step.state_bytes);
  if (step.blocked_ns >= kNanosPerMilli)
    text += fmt::format(", held back {} ms", with_commas(step.blocked_ns / kNanosPerMilli));
  if (step.late_rows > 0) text += fmt::format(", {} late", with_commas(step.late_rows));
  if (step.bad_rows > 0) text += fmt::format(", {} bad", with_commas(step.bad_rows));
  return text;
}

std::string title(const JobReport::Operator& step) {
  std::string text = step.name;
  if (step.instances > 1) text += fmt::format(" x{}", step.instances);
  if (!step.details.empty()) text += ": " + step.details;
  if (step.line != 0) text += fmt::format("  [line {}]", step.line);
  return printable(text);
}

class Tree {
 public:
  Tree(const JobReport& report, bool measured)
      : report_(report),
        measured_(measured),
        consumers_(report.operators.size()),
        shown_(report.operators.size()) {
    for (const JobReport::Operator& step : report.operators) {
      for (const size_t input : step.inputs) ++consumers_[input];
    }
  }

  std::string draw() {
    for (size_t i = 0; i < consumers_.size(); ++i) {
      if (consumers_[i] == 0) draw(i, "", "");
    }
    return std::move(text_);
  }

 private:
  void draw(size_t index, const std::string& first_indent, const std::string& indent) {
    const JobReport::Operator& step = report_.operators[index];
    if (shown_[index]) {
      text_ += fmt::format("{}{} #{}, as above\n", first_indent, printable(step.name), index);
      return;
    }
    shown_[index] = true;
    const std::string mark = consumers_[index] > 1 ? fmt::format("  (shared, #{})", index) : "";
    text_ += fmt::format("{}{}{}\n", first_indent, title(step), mark);
    if (measured_) {
      text_ += fmt::format("{}{} {}\n", indent, step.inputs.empty() ? "  " : "│ ",
                           figures(report_, step));
    }
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const bool is_last = i + 1 == step.inputs.size();
      draw(step.inputs[i], indent + (is_last ? "└─ " : "├─ "), indent + (is_last ? "   " : "│  "));
    }
  }

  const JobReport& report_;
  bool measured_;
  std::vector<size_t> consumers_;
  std::vector<bool> shown_;
  std::string text_;
};

std::string dot_escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c == '&' ? "&amp;" : std::string(1, c);
  }
  return out;
}

}  // namespace

std::string explain_as_tree(const JobReport& report, bool measured) {
  return Tree(report, measured).draw();
}

std::string explain_findings(const Job& job, int64_t start_ns, int64_t end_ns, bool was_stopped) {
  Gauges gauges;
  gauges.sample(job, end_ns, end_ns - start_ns);
  const std::vector<Step> steps = gauges.steps_of(job, 0);
  // The input of one that has finished has had all the time there is.
  const Diagnosis found = diagnose(steps, was_stopped ? end_ns : INT64_MAX);
  const Step& step = *std::ranges::find(steps, found.bottleneck, &Step::id);
  std::string text = fmt::format("\nbottleneck: {}, at {:.2f} cores\n",
                                 title({step.name, "", step.span.line()}), step.rates.cores);
  if (!found.text.empty())
    text += printable(found.text + (found.hint.empty() ? "" : " ") + found.hint) + "\n";
  return text;
}

std::string explain_as_dot(const JobReport& report, bool measured) {
  std::string text = "digraph weir {\n  node [shape=box];\n";
  for (size_t i = 0; i < report.operators.size(); ++i) {
    const JobReport::Operator& step = report.operators[i];
    text += fmt::format("  n{} [label=\"{}{}\"];\n", i, dot_escaped(title(step)),
                        measured ? "\\n" + figures(report, step) : "");
    for (const size_t input : step.inputs) text += fmt::format("  n{} -> n{};\n", input, i);
  }
  return text + "}\n";
}

}  // namespace weir
