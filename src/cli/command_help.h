#pragma once

#include <string>
#include <string_view>
#include <vector>

// What --help, the manual page and the shells' completion have in common.
namespace weir {

constexpr std::string_view kWeirSummary = "Weir runs Flink-dialect SQL on streams of events.";

struct OptionHelp {
  std::vector<std::string> names = {};  // None for an argument that goes by position.
  std::string value;                    // Such as "FILE". Empty for a flag.
  std::string description;
};

struct CommandHelp {
  std::string name;
  std::string description;
  std::vector<OptionHelp> options = {};
};

// Lines for a shell. Those of "" are for a first look at the program.
std::vector<std::string_view> examples_of(std::string_view command);
// The same under a heading.
std::string examples_text(std::string_view command);

}  // namespace weir
