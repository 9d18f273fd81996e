#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/storage.h"
#include "plan/table.h"

namespace weir {

// The files that a node's queries may touch: those under one folder, wherever links lead.
class Confinement {
 public:
  // With no folder there are none. The `closed` paths are none either. Throws SqlError.
  Confinement(const std::optional<std::string>& folder, const std::vector<std::string>& closed);

  // The real path, for one that is absolute or relative to the folder. Throws std::system_error.
  std::string resolve(const std::string& path) const;

  // Both outlive the result, as does this.
  std::unique_ptr<Storage> confine(Storage& storage) const;
  // For the keys and certificates that libraries open by themselves.
  std::unique_ptr<ConnectorCatalog> confine(const ConnectorCatalog& connectors) const;

 private:
  std::optional<std::filesystem::path> root_;
  std::vector<std::filesystem::path> closed_;
};

}  // namespace weir
