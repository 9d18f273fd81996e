// Writes the manual page and the shells' completion, from the options that `weir` really has.
#include <algorithm>
#include <cstdio>
#include <fstream>

#include <fmt/format.h>

#include "cli/arguments.h"
#include "weir/version.h"

namespace weir {
namespace {

using Commands = std::vector<CommandHelp>;

std::string escaped(std::string_view text,
                    std::initializer_list<std::pair<char, std::string_view>> escapes) {
  std::string out;
  for (const char& c : text) {
    const auto* escape =
        std::ranges::find(escapes, c, [](const auto& entry) { return entry.first; });
    out += escape == escapes.end() ? std::string_view(&c, 1) : escape->second;
  }
  return out;
}

std::string roff(std::string_view text) {
  return escaped(text, {{'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}, {'`', "\\(ga"}});
}

std::string roff_examples(std::string_view command) {
  std::string text = ".PP\n.EX\n";
  for (const std::string_view line : examples_of(command)) text += roff(line) + "\n";
  return text + ".EE\n";
}

constexpr std::string_view kPageEnd = R"(.SH ENVIRONMENT
.TP
.BR WEIR_SERVER ", " WEIR_TOKEN
The node that clients ask, and its token.
.TP
.B WEIR_HISTORY
The file in which the shell keeps its history.
.PP
${NAME} in a table's option is read from the environment.
.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
Failed while running.
.TP
.B 2
A bad script or command line.
.TP
.B 3
Refused by admission.
.SH SEE ALSO
The manual and the examples are in
.IR share/doc/weir ,
under the prefix that Weir is installed in.
)";

std::string manual_page(const Commands& commands) {
  std::string page = fmt::format(
      ".TH WEIR 1 \"\" \"weir {}\"\n.SH NAME\nweir \\- a stream processor\n.SH SYNOPSIS\n.B weir\n"
      ".I COMMAND\n.RI [ OPTION ]...\n.SH DESCRIPTION\n{}\nResults go to standard output, and all "
      "else to standard error.\n{}.SH COMMANDS\n",
      WEIR_VERSION, roff(kWeirSummary), roff_examples(""));
  for (const CommandHelp& command : commands) {
    page += fmt::format(".SS weir {}\n{}.\n", command.name, roff(command.description));
    for (const OptionHelp& option : command.options) {
      if (std::ranges::count(option.names, "--help") > 0) continue;
      const std::string names = fmt::to_string(fmt::join(option.names, ", "));
      page += fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}.\n", roff(names),
                          names.empty() ? "" : " ", roff(option.value), roff(option.description));
    }
    page += roff_examples(command.name);
  }
  return page.append(kPageEnd);
}

// What can be offered as an option's value.
struct Offer {
  explicit Offer(const OptionHelp& option)
      : is_folder(option.value == "DIR"),
        is_file(option.value == "FILE" || option.value == "LIB" || option.value == "PATH") {
    if (option.value.find('|') != std::string::npos) words = escaped(option.value, {{'|', " "}});
  }

  bool is_folder;
  bool is_file;
  std::string words;
};

std::string bash_arguments(const OptionHelp& option) {
  const Offer offer(option);
  return offer.is_folder ? "-d" : offer.is_file ? "-f" : fmt::format("-W '{}'", offer.words);
}

std::string bash_completion(const Commands& commands) {
  std::string names;
  std::string values;
  std::string flags;
  std::string positions;
  for (const CommandHelp& command : commands) {
    names += command.name + " ";
    std::string all;
    for (const OptionHelp& option : command.options) {
      const std::string choice = fmt::format(") offer=({}) ;;\n", bash_arguments(option));
      if (option.names.empty()) positions += "    " + command.name + ":*" + choice;
      for (const std::string& name : option.names) {
        all += name + " ";
        if (!option.value.empty())
          values += fmt::format("    {}:{}:*{}", command.name, name, choice);
      }
    }
    flags += fmt::format("    {}:*:-*) offer=(-W '{}') ;;\n", command.name, all);
  }
  return fmt::format(R"(# shellcheck shell=bash
_weir() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} offer=(-W '')
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}}:$word in
{}{}{}  esac
  ((COMP_CWORD > 1)) || offer=(-W '{}--help --version')
  [[ ${{offer[0]}} == -W ]] || compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "${{offer[@]}}" -- "$word")
}}
complete -F _weir weir
)",
                     values, flags, positions, names);
}

std::string zsh_text(std::string_view text) {
  return escaped(
      text,
      {{'\'', "'\\''"}, {':', "\\:"}, {'[', "\\["}, {']', "\\]"}, {'$', "\\$"}, {'`', "\\`"}});
}

std::string zsh_completion(const Commands& commands) {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, zsh_text(command.description));
    cases += fmt::format("  {}) _arguments", command.name);
    for (const OptionHelp& option : command.options) {
      const Offer offer(option);
      const std::string action = offer.is_folder ? "_files -/"
                                 : offer.is_file ? "_files"
                                                 : "(" + offer.words + ")";
      const std::string value =
          option.value.empty() ? "" : fmt::format(":{}:{}", zsh_text(option.value), action);
      if (option.names.empty()) cases += fmt::format(" \\\n    ':{}'", value);
      for (const std::string& name : option.names)
        cases += fmt::format(" \\\n    '*{}[{}]{}'", name, zsh_text(option.description), value);
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef weir
if ((CURRENT == 2)); then
  local -a commands=(
{}  )
  _describe command commands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

bool write(const std::string& path, const std::string& text) {
  if (std::ofstream(path) << text << std::flush) return true;
  std::perror(path.c_str());
  return false;
}

}  // namespace
}  // namespace weir

// Into the current folder.
int main() {  // NOLINT(bugprone-exception-escape)
  const weir::Commands commands = weir::describe_commands();
  const bool is_done = weir::write("weir.1", weir::manual_page(commands)) &&
                       weir::write("weir.bash", weir::bash_completion(commands)) &&
                       weir::write("_weir", weir::zsh_completion(commands));
  return is_done ? 0 : 1;
}
