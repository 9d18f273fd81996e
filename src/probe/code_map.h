#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "probe/descriptor.h"
#include "probe/proc_files.h"
#include "probe/symbol_table.h"

namespace weir::probe {

// A program or a library. It is held open, so that its symbols can be read after its process has
// ended or it was replaced.
struct CodeFile {
  Descriptor descriptor;
  std::string root;
  std::optional<SymbolTable> symbols = {};
};
using CodeFiles = std::map<std::pair<uint64_t, std::string>, CodeFile>;  // By inode and path.

struct Frame {
  std::string name;  // Without a symbol, the file's in brackets.
  bool is_named = false;
  bool is_compiled_at_run_time = false;
};

// Names the addresses of one process.
class CodeMap {
 public:
  // The files outlive it.
  CodeMap(pid_t process, CodeFiles& files) : process_(process), files_(files) {}

  // Takes in what is mapped now, and forgets nothing.
  void refresh();
  bool is_jvm() const { return is_jvm_; }
  // A later one goes before those that it has.
  void add_perf_map(std::string_view text) { perf_maps_.push_back(parse_perf_map(text)); }

  // Null for an address that is no code.
  const Frame* find(uint64_t address);

 private:
  std::optional<Frame> resolve(uint64_t address);

  pid_t process_;
  CodeFiles& files_;
  std::vector<Mapping> mappings_;  // The latest last.
  std::vector<SymbolTable> perf_maps_;
  std::map<uint64_t, std::optional<Frame>> frames_;
  bool is_jvm_ = false;
};

}  // namespace weir::probe
