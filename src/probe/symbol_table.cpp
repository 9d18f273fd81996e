#include "probe/symbol_table.h"

#include <cxxabi.h>
#include <fcntl.h>
#include <gelf.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <sstream>

#include "base/digest.h"
#include "base/text.h"
#include "probe/descriptor.h"

namespace weir::probe {
namespace {

using Symbols = std::vector<SymbolTable::Symbol>;

class ElfFile {
 public:
  explicit ElfFile(int descriptor) {
    elf_version(EV_CURRENT);
    elf_ = elf_begin(descriptor, ELF_C_READ, nullptr);
  }
  ElfFile(const ElfFile&) = delete;
  ~ElfFile() { elf_end(elf_); }

  // By their addresses.
  Symbols functions(uint32_t table_type) const {
    Symbols symbols;
    for_each_section(table_type, [&](const GElf_Shdr& header, Elf_Data* data) {
      GElf_Sym symbol;
      for (int i = 0; gelf_getsym(data, i, &symbol); ++i) {
        const char* name = elf_strptr(elf_, header.sh_link, symbol.st_name);
        const bool is_code = GELF_ST_TYPE(symbol.st_info) == STT_FUNC ||
                             GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
        if (name && is_code && symbol.st_size > 0)
          symbols.push_back({symbol.st_value, symbol.st_size, name});
      }
    });
    return symbols;
  }

  std::string build_id() const {
    std::string id;
    for_each_section(SHT_NOTE, [&](const GElf_Shdr&, Elf_Data* data) {
      GElf_Nhdr note;
      for (size_t next = 0, name = 0, text = 0;
           (next = gelf_getnote(data, next, &note, &name, &text)) > 0;) {
        if (note.n_type == NT_GNU_BUILD_ID)
          id = to_hex({static_cast<const char*>(data->d_buf) + text, note.n_descsz});
      }
    });
    return id;
  }

  Symbols by_offset(const Symbols& symbols) const {
    Symbols moved;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf_, i, &segment); ++i) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      for (const auto& [begin, size, name] : symbols) {
        if (begin - segment.p_vaddr < segment.p_filesz)
          moved.push_back({begin - segment.p_vaddr + segment.p_offset, size, name});
      }
    }
    return moved;
  }

 private:
  template <typename Visit>
  void for_each_section(uint32_t type, const Visit& visit) const {
    GElf_Shdr header;
    for (Elf_Scn* section = elf_nextscn(elf_, nullptr); section;
         section = elf_nextscn(elf_, section)) {
      Elf_Data* data = gelf_getshdr(section, &header) && header.sh_type == type
                           ? elf_getdata(section, nullptr)
                           : nullptr;
      if (data) visit(header, data);
    }
  }

  Elf* elf_;  // Null if it is none, which libelf takes as empty.
};

std::string without_parentheses(std::string_view text) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with(kAnonymous)) {
      i += kAnonymous.size() - 1;
    } else if (text[i] == '(') {
      ++depth;
    } else if (text[i] == ')' && depth > 0) {
      --depth;
      if (text.substr(i + 1).starts_with(" const")) i += 6;
    } else if (depth == 0) {
      name += text[i];
    }
  }
  return name;
}

// It ends at the last space outside any brackets.
std::string_view without_result(std::string_view name) {
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < name.size() && !name.substr(i).starts_with("operator"); ++i) {
    depth += (name[i] == '<' || name[i] == '{') - (name[i] == '>' || name[i] == '}');
    if (name[i] == ' ' && depth == 0) start = i + 1;
  }
  return name.substr(start);
}

// What a std::function calls is often inlined into its handler, and says more.
std::string_view without_handler(std::string_view name) {
  constexpr std::string_view kStart = "std::_Function_handler<", kEnd = ">::_M_invoke";
  const size_t comma = name.find(" , ");
  if (!name.starts_with(kStart) || !name.ends_with(kEnd) || comma == name.npos) return name;
  return trim(name.substr(comma + 3, name.size() - kEnd.size() - comma - 3));
}

}  // namespace

SymbolTable::SymbolTable(std::vector<Symbol> symbols) : symbols_(std::move(symbols)) {
  std::ranges::stable_sort(symbols_, {}, &Symbol::begin);
}

const std::string* SymbolTable::find(uint64_t address) const {
  auto found = std::ranges::upper_bound(symbols_, address, {}, &Symbol::begin);
  if (found == symbols_.begin()) return nullptr;
  const bool is_last = found-- == symbols_.end();
  return address - found->begin < found->size || (found->size == 0 && !is_last) ? &found->name
                                                                                : nullptr;
}

SymbolTable read_elf_symbols(int descriptor, const std::string& root) {
  const ElfFile file(descriptor);
  Symbols symbols = file.functions(SHT_SYMTAB);
  const std::string id = file.build_id();
  for (const std::string& folder : {root, std::string()}) {
    if (!symbols.empty() || id.size() < 3) break;
    const std::string path =
        folder + "/usr/lib/debug/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug";
    symbols = ElfFile(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)).number())
                  .functions(SHT_SYMTAB);
  }
  return SymbolTable(file.by_offset(symbols.empty() ? file.functions(SHT_DYNSYM) : symbols));
}

SymbolTable parse_perf_map(std::string_view text) {
  Symbols symbols;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    SymbolTable::Symbol symbol{};
    if (fields >> std::hex >> symbol.begin >> symbol.size >> std::ws &&
        std::getline(fields, symbol.name) && symbol.size > 0)
      symbols.push_back(std::move(symbol));
  }
  return SymbolTable(std::move(symbols));
}

SymbolTable read_kernel_symbols() {
  Symbols symbols;
  std::ifstream lines("/proc/kallsyms");
  for (std::string line; std::getline(lines, line);) {
    const size_t space = line.find(' ');
    const uint64_t address = std::strtoull(line.c_str(), nullptr, 16);
    if (address != 0 && space + 3 < line.size() && (line[space + 1] | ' ') == 't')
      symbols.push_back({address, 0, line.substr(space + 3, line.find('\t') - space - 3)});
  }
  return SymbolTable(std::move(symbols));
}

std::string function_name(const std::string& symbol) {
  // Java's are "void a.B.method(int)".
  if (!symbol.starts_with("_Z")) {
    const size_t open = symbol.find('(');
    const bool is_java =
        open != symbol.npos && open > 0 && symbol[open - 1] != ' ' && symbol.ends_with(')');
    return is_java ? symbol.substr(symbol.rfind(' ', open) + 1, open - symbol.rfind(' ', open) - 1)
                   : symbol;
  }
  // A part that the compiler has split off, such as ".cold", is still that function.
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(symbol.substr(0, symbol.find('.')).c_str(), nullptr, nullptr, nullptr),
      std::free);
  if (!demangled) return symbol;
  const std::string name = without_parentheses(demangled.get());
  const std::string_view bare = std::string_view(name).substr(0, name.find_last_not_of("& ") + 1);
  return std::string(without_handler(without_result(bare)));
}

}  // namespace weir::probe
