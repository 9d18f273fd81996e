#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::probe {

// Names for ranges of addresses.
class SymbolTable {
 public:
  struct Symbol {
    uint64_t begin;
    uint64_t size;  // With 0 it reaches to the next.
    std::string name;
  };

  explicit SymbolTable(std::vector<Symbol> symbols = {});

  // Null if none covers it.
  const std::string* find(uint64_t address) const;

 private:
  std::vector<Symbol> symbols_;
};

// The functions of an ELF file, by their offset in it. They come from its debug file if it is
// stripped and one is installed. `root` is the process's root folder.
SymbolTable read_elf_symbols(int descriptor, const std::string& root);
// Lines of "START SIZE name", as JIT compilers write them for perf.
SymbolTable parse_perf_map(std::string_view text);
// Empty if the kernel hides its addresses.
SymbolTable read_kernel_symbols();

// Demangled, and without parameters or a result's type.
std::string function_name(const std::string& symbol);

}  // namespace weir::probe
