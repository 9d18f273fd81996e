#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/app_graph.h"
#include "sql/bind/environment.h"
#include "sql/bind/relation.h"
#include "sql/file_describer.h"
#include "sql/parse/statements.h"
#include "sql/settings.h"

namespace weir {

// The tables and views of a script. Methods throw SqlError.
//
// Both are kept as written: as in Flink, they mean what the settings say when they are read. Each
// also keeps what it was bound to, so that all its readers share one plan node. A temporary one
// hides a permanent one of the same name until it is dropped.
class Catalog {
 public:
  // A table under one set of options.
  struct Opened {
    std::shared_ptr<const Table> table;
    std::optional<Relation> scan;
    bool scan_is_stale = false;
  };
  struct TableEntry {
    ast::CreateTable definition;
    std::map<std::map<std::string, std::string>, Opened> opened;
  };
  struct ViewEntry {
    ast::CreateView definition;
    std::optional<Relation> relation;
  };
  using Entry = std::variant<TableEntry, ViewEntry>;

  // The app may be null. Its tables are views.
  Catalog(const ConnectorCatalog& connectors, FileDescriber describe_file,
          std::shared_ptr<const AppGraph> app);

  const AppGraph* app() const { return app_.get(); }
  const UserFunctions* functions() const { return app_ ? &app_->functions() : nullptr; }
  // What each of the app's parts was bound to. Null while it is being bound.
  std::map<size_t, PlanPtr>& bound_parts() { return bound_parts_; }
  // A table that discards all.
  std::shared_ptr<const Table> blackhole(std::string name) const;

  // Whether to go on with a CREATE of this name.
  bool can_create(const ast::Name& name, bool as_temporary, bool if_not_exists) const;
  // Sets aside the permanent entry, if any, whose name a temporary one is about to take.
  // Requires: can_create() of the latter.
  void hide(const std::string& name);
  void add_table(ast::CreateTable table, Environment& environment);
  void add_view(ast::CreateView view, Relation relation);
  void drop(const ast::Drop& drop);
  // To be called when a setting has changed.
  void forget_bindings();
  // To be called when files may have changed.
  void forget_files();

  const std::map<std::string, Entry, std::less<>>& entries() const { return entries_; }

  // Null if there is none. Valid until it is dropped.
  Entry* find(std::string_view name);
  TableEntry& table(const ast::Name& name);
  // The table that FROM 'path' stands for, declared from the file's content at its first use.
  TableEntry& file_table(const ast::Name& path, Environment& environment);
  // `others` are further names that could have been meant.
  [[noreturn]] void fail_on_name(const ast::Name& name, std::vector<std::string> others = {}) const;

  Relation read(TableEntry& entry, const ast::NamedTable& use, const Settings& settings,
                Environment& environment);
  std::shared_ptr<const Table> write(TableEntry& entry, const ast::NamedTable& use);
  // As a scan would give them, even if the table cannot be read.
  Relation columns_of(TableEntry& entry, Environment& environment) const;

 private:
  void add(const std::string& name, Entry entry);
  // Empty if it has none.
  std::string dead_letter_table(const TableEntry& entry, const ast::NamedTable& use,
                                const Settings& settings);
  Opened& open(TableEntry& entry, std::span<const Option> overrides) const;

  const ConnectorCatalog& connectors_;
  FileDescriber describe_file_;
  std::shared_ptr<const AppGraph> app_;
  std::map<size_t, PlanPtr> bound_parts_;
  std::map<std::string, TableEntry> files_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::map<std::string, Entry, std::less<>> hidden_;
};

}  // namespace weir
