#include "cli/shell.h"

#include <unistd.h>

#include <algorithm>

#include "base/io_error.h"
#include "base/text.h"
#include "cli/line_editor.h"
#include "cli/runner.h"
#include "cli/signals.h"
#include "connectors/catalog.h"
#include "connectors/file/unpack.h"
#include "sql/limits.h"
#include "sql/parse/statement_end.h"
#include "weir/version.h"

// mimalloc's, which a build with sanitizers does not link.
extern "C" [[gnu::weak]] void mi_collect(bool force);

namespace weir {
namespace {

constexpr std::string_view kGreeting =
    "Weir " WEIR_VERSION ". End a statement with ';'. Type help for more.\n";
constexpr std::string_view kHelp =
    R"(A statement may take several lines, and runs once it ends in ';'.

  SELECT * FROM 'trades.csv' LIMIT 5;   Reads a file, inferring its columns
  CREATE TABLE, CREATE VIEW, DROP, SET  Last as long as the shell does
  INSERT INTO ...;                      Runs at once
  SHOW TABLES;  SHOW VIEWS;  SHOW FUNCTIONS LIKE 'JSON%';
  DESCRIBE name;  SHOW CREATE TABLE name;  EXPLAIN SELECT ...;

  Ctrl-C                                Ends the query, or drops what is typed
  Up, Down, Ctrl-R                      Move among lines and history; search history
  quit, exit, Ctrl-D                    Leave
)";

enum class Word { None, Help, Quit };

// The shell's own commands, which need no semicolon.
Word word_in(std::string_view text) {
  std::string word = ascii_lower(trim(text));
  if (word.ends_with(';')) word.pop_back();
  if (word == "help" || word == "\\?") return Word::Help;
  return word == "quit" || word == "exit" || word == "\\q" ? Word::Quit : Word::None;
}

// The length of the first command or statement, if the text holds all of it.
std::optional<size_t> first_input(std::string_view text) {
  const size_t line_end = text.find('\n', text.find_first_not_of(" \t\r\n"));
  if (line_end != text.npos && word_in(text.substr(0, line_end)) != Word::None) return line_end;
  return find_statement_end(text);
}

bool is_ready(std::string_view typed) {
  const std::string text = std::string(typed) + '\n';
  std::string_view rest = text;
  while (const std::optional<size_t> size = first_input(rest)) rest.remove_prefix(*size);
  return has_no_statement(rest);
}

void refuse_standard_input(const CompiledScript& script) {
  for (const CompiledScript::Job& job : script.jobs) {
    for (const PlanPtr& node : job.plan.nodes()) {
      const auto* scan = std::get_if<ScanNode>(&node->step);
      if (job.explain_only || !scan || !connector_of(*scan->table).reads_standard_input()) continue;
      throw SqlError(node->span, "the shell reads its statements from standard input",
                     "read a file, or pipe the data to weir run");
    }
  }
}

class Shell {
 public:
  Shell(const Arguments& arguments, Terminal& terminal, const GraphPtr& app)
      : terminal_(terminal),
        runner_(arguments, terminal),
        session_(builtin_connectors(), runner_.file_describer(), app) {
    if (arguments.script_path) first_script_ = runner_.read_script(*arguments.script_path);
  }

  ExitStatus run() {
    catch_signals(Insistence::IsNoted);
    if (first_script_) execute(first_script_);
    if (status_ != kDone) return status_;
    if (isatty(STDIN_FILENO) != 0) {
      converse();
      return kDone;
    }
    while_doing("read", "standard input", [&] { read_stream(); });
    return status_;
  }

 private:
  bool is_over() const { return has_quit_ || was_terminated() || terminal_.output_is_closed(); }

  void converse() {
    LineEditor editor(is_ready);
    terminal_.tell(kGreeting);
    while (!is_over()) {
      const std::optional<std::string> typed = editor.read();
      forget_interruption();
      if (!typed) return;
      pending_ = *typed + '\n';
      // What was typed as one piece ends with its first statement that is stopped.
      while (!is_over() && take_input() && !std::exchange(was_stopped_, false)) {
      }
    }
  }

  void read_stream() {
    constexpr int64_t kWaitMs = 50;
    const std::unique_ptr<InputStream> stream =
        Unpacking().unpack(runner_.storage().open_stream("-"));
    std::vector<char> block(64 << 10);
    while (!is_over()) {
      if (take_input()) continue;
      forget_interruption();
      const std::optional<size_t> count = stream->read(block, kWaitMs);
      pending_.append(block.data(), count.value_or(0));
      // As it is, to be refused: trimmed, what has come of it might be short enough to run.
      if (pending_.size() > kLongestScriptBytes)
        return execute(std::make_shared<Script>(Script{"shell", pending_}));
      if (count == 0) return obey(pending_);
    }
  }

  bool take_input() {
    const std::optional<size_t> size = first_input(pending_);
    if (!size) return false;
    obey(std::string_view(pending_).substr(0, *size));
    pending_.erase(0, *size);
    return true;
  }

  void obey(std::string_view text) {
    switch (word_in(text)) {
      case Word::Help: terminal_.print(kHelp); break;
      case Word::Quit: has_quit_ = true; break;
      case Word::None: execute(saved_script("shell", trim(text), terminal_));
    }
  }

  void execute(const std::shared_ptr<const Script>& text) {
    const ExitStatus status = report_errors(terminal_, [&] {
      const CompiledScript script = session_.compile(text);
      refuse_standard_input(script);
      runner_.check(script);
      return runner_.run(script);
    });
    // Otherwise a shell that waits would keep all that its largest query took.
    if (mi_collect) mi_collect(true);
    if (status != kDone) status_ = status;
    was_stopped_ = was_interrupted();
    forget_interruption();
  }

  Terminal& terminal_;
  Runner runner_;
  Session session_;
  std::shared_ptr<const Script> first_script_;
  std::string pending_;
  ExitStatus status_ = kDone;
  bool has_quit_ = false;
  bool was_stopped_ = false;
};

}  // namespace

ExitStatus run_shell(const Arguments& arguments, Terminal& terminal, const GraphPtr& app) {
  return Shell(arguments, terminal, app).run();
}

}  // namespace weir
