#include "server/confinement.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

class Refusals final : public std::error_category {
 public:
  const char* name() const noexcept override { return "confinement"; }
  std::string message(int has_folder) const override {
    return has_folder > 1 ? "it is not under this node's --files folder"
                          : "this node was started without --files, so no query may touch a file";
  }
};

bool is_under(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

class ConfinedStorage final : public Storage {
 public:
  ConfinedStorage(const Confinement& confinement, Storage& storage)
      : confinement_(confinement), storage_(storage) {}

  std::optional<FileInfo> stat(const std::string& path) override {
    std::optional<FileInfo> info = storage_.stat(real(path));
    if (info) info->path = path;
    return info;
  }
  std::vector<std::string> list(const std::string& folder) override {
    return storage_.list(real(folder));
  }
  std::unique_ptr<ReadableFile> open_file(const std::string& path) override {
    return storage_.open_file(real(path));
  }
  std::unique_ptr<InputStream> open_stream(const std::string& path) override {
    return storage_.open_stream(real(path));
  }
  std::unique_ptr<WritableFile> create(const std::string& path) override {
    return storage_.create(real(path));
  }
  std::unique_ptr<WritableFile> open_to_append(const std::string& path) override {
    return storage_.open_to_append(real(path));
  }
  void prepare_folder(const std::string& path) override { storage_.prepare_folder(real(path)); }
  void sync_folder(const std::string& path) override { storage_.sync_folder(real(path)); }
  void rename(const std::string& from, const std::string& to) override {
    storage_.rename(real(from), real(to));
  }
  void truncate(const std::string& path, uint64_t size) override {
    storage_.truncate(real(path), size);
  }
  void remove(const std::string& path) override { storage_.remove(real(path)); }
  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    return storage_.try_lock(real(path));
  }

 private:
  std::string real(const std::string& path) const { return confinement_.resolve(path); }

  const Confinement& confinement_;
  Storage& storage_;
};

class ConfinedConnectors final : public ConnectorCatalog {
 public:
  ConfinedConnectors(const Confinement& confinement, const ConnectorCatalog& connectors)
      : confinement_(confinement), connectors_(connectors) {}

  std::shared_ptr<const TableProvider> provide(const TableDefinition& table) const override {
    OptionReader reader(table.options, table.span);
    for (const Option& option : table.options) {
      const std::string key = ascii_lower(option.key);
      const std::string value = reader.text(option.key).value_or("");
      if (key.ends_with(".location") || key.ends_with(".keytab")) check(option, value);
      if (key.starts_with("properties.") &&
          (key.find("kinit") != key.npos || key.find("ssl.engine") != key.npos ||
           key.ends_with("ssl.providers"))) {
        throw SqlError(option.key_span, "this option runs code, which no query on a node may",
                       "leave it out");
      }
      if (key.ends_with("sasl.jaas.config") && ascii_lower(value).find("keytab") != value.npos) {
        throw SqlError(option.key_span, "a node takes no key table from JAAS text",
                       "give it in 'properties.sasl.kerberos.keytab'");
      }
      if (key == "url") check_parameters(option, value);
    }
    return connectors_.provide(table);
  }

 private:
  void check_parameters(const Option& option, std::string_view url) const {
    for (size_t start = url.find('?'); start < url.size(); start = url.find('&', start + 1)) {
      const std::string_view parameter =
          url.substr(start + 1, url.find('&', start + 1) - start - 1);
      const std::string name = ascii_lower(parameter.substr(0, parameter.find('=')));
      if (name != "sslcert" && name != "sslkey" && name != "sslrootcert" &&
          name.find('%') == name.npos)
        continue;
      check(option,
            parameter.find('%') == parameter.npos
                ? std::string(parameter.substr(name.size()).substr(name.size() < parameter.size()))
                : "");
    }
  }

  void check(const Option& option, const std::string& path) const {
    try {
      if (fs::path(path).is_absolute()) return void(confinement_.resolve(path));
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the same words fit.
    }
    throw SqlError(
        option.key_span,
        fmt::format("{} names a file that a query on this node may not read", quote(option.key)),
        "give its whole path, without escapes, and under the node's --files folder");
  }

  const Confinement& confinement_;
  const ConnectorCatalog& connectors_;
};

}  // namespace

Confinement::Confinement(const std::optional<std::string>& folder,
                         const std::vector<std::string>& closed) {
  std::error_code fault;
  for (const std::string& path : closed)
    closed_.push_back(fs::weakly_canonical(fs::absolute(path), fault));
  if (!folder) return;
  root_ = fs::canonical(*folder, fault);
  if (fault || !fs::is_directory(*root_))
    throw SqlError({}, fmt::format("{} is no folder", quote(*folder)),
                   "make it, or give --files another");
}

// A name at a time, since what does not exist yet may be followed by `..` and then by a link.
std::string Confinement::resolve(const std::string& path) const {
  static const Refusals refusals;
  if (!root_) throw std::system_error(1, refusals);
  fs::path real;
  for (const fs::path& name : *root_ / path) {
    if (name.empty() || name == ".") continue;
    real = name == ".." ? real.parent_path() : real / name;
    std::error_code fault;
    if (!fs::is_symlink(real, fault)) continue;
    real = fs::canonical(real, fault);
    if (fault) throw std::system_error(fault);
  }
  const auto holds_it = [&](const fs::path& folder) { return is_under(real, folder); };
  if (path.find('\0') != path.npos || !holds_it(*root_) || std::ranges::any_of(closed_, holds_it))
    throw std::system_error(2, refusals);
  return real;
}

std::unique_ptr<Storage> Confinement::confine(Storage& storage) const {
  return std::make_unique<ConfinedStorage>(*this, storage);
}

std::unique_ptr<ConnectorCatalog> Confinement::confine(const ConnectorCatalog& connectors) const {
  return std::make_unique<ConfinedConnectors>(*this, connectors);
}

}  // namespace weir
