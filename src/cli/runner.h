#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/terminal.h"
#include "engine/job_report.h"
#include "engine/memory_limit.h"
#include "engine/monitor/run_monitor.h"
#include "sql/compile.h"

namespace weir {

// Runs compiled scripts in this process, as the arguments say, and tells the user how they went.
class Runner {
 public:
  Runner(const Arguments& arguments, Terminal& terminal);

  Storage& storage() { return *storage_; }
  const RunEnvironment& environment() const { return environment_; }
  const MemoryLimit& memory() const { return memory_; }
  // Throws SqlError.
  std::shared_ptr<const Script> read_script(const std::string& path);
  FileDescriber file_describer();

  // Throws SqlError if an input cannot be read.
  void check(const CompiledScript& script) const;
  // Throws what stopped it before a job's start, and otherwise reports failures itself.
  ExitStatus run(const CompiledScript& script);
  RunMonitor& start_monitor() {
    return monitor_.emplace(clock_, arguments_.threads, memory_.state_bytes);
  }
  // One for each job of the last run.
  const std::vector<JobReport>& reports() const { return reports_; }

 private:
  enum class Ending { Finished, Stopped, Failed };

  void notify(std::string_view notice);
  Ending run_job(const CompiledScript::Job& job, Resumption* resumption);
  Ending describe(const Plan& plan);
  Ending execute(const Plan& plan, bool quiet, Resumption* resumption);
  Ending print(std::string_view text);
  Ending print_operators(const JobReport& report, bool measured);
  bool explains() const { return arguments_.command == Arguments::Command::Explain; }

  const Arguments& arguments_;
  Terminal& terminal_;
  SystemClock clock_;
  std::unique_ptr<Storage> storage_;
  RunEnvironment environment_;
  MemoryLimit memory_;
  std::vector<JobReport> reports_;
  std::optional<RunMonitor> monitor_;
};

// The same script in UTF-8 with newlines, if it was saved in Windows-1252 or with CRLF.
std::shared_ptr<const Script> saved_script(const std::string& name, std::string_view text,
                                           Terminal& terminal);
// "-" is standard input. Throws SqlError.
std::shared_ptr<const Script> read_script(const std::string& path, Storage& storage,
                                          Terminal& terminal);

// Shows whatever `action` throws, and gives the status for it.
ExitStatus report_errors(Terminal& terminal, const std::function<ExitStatus()>& action);

}  // namespace weir
