#pragma once

#include <mutex>

#include "cluster/directory.h"
#include "cluster/records.h"

namespace weir {

// The directory at one moment. Immutable.
struct ClusterView {
  template <typename Record>
  struct Listed {
    std::shared_ptr<const Directory::Entry> entry;
    std::shared_ptr<const Record> record;
  };

  // Each is null if there is none.
  const MemberRecord* member(NodeId id) const;
  const RunRecord* query(int64_t serial) const;
  const RunRecord* query(const std::string& name) const;
  // Throws NoSuchQuery.
  const RunRecord& find(const std::string& name) const;
  // For messages.
  std::string name_of(NodeId id) const;
  // The member that has been one for longest.
  NodeId coordinator() const;
  // Those that can be given work which needs these. Drained ones only if there is no other.
  std::set<NodeId> takers(const std::vector<std::string>& components) const;

  std::map<NodeId, Listed<MemberRecord>> members;
  std::map<int64_t, Listed<RunRecord>> queries;
  std::map<std::string, int64_t> serials;  // By name.
  Listed<ScriptCatalog> catalog{nullptr, std::make_shared<ScriptCatalog>()};
};

// A cluster's records in its directory. Safe for any thread. All but view() block, and throw as the
// directory does; what they have written is in the view when they return.
class Registry {
 public:
  explicit Registry(Directory& directory) : directory_(directory) {}

  std::shared_ptr<const ClusterView> view() const;
  std::shared_ptr<const ClusterView> refresh();

  // Removes the members for which `is_ghost` holds.
  void join(const MemberRecord& member, const std::function<bool(const MemberRecord&)>& is_ghost);
  // Returns false if the name is taken. `check` may throw. If the query publishes a stream, it is
  // shown every other one that was added before.
  bool add_query(const RunRecord& record, const std::function<void(const ClusterView&)>& check);

  // Each is a write that holds only if the record is still the one that `edit` was given, and is
  // tried again if not. `edit` returns whether to write. The result is null if nothing was written.
  std::shared_ptr<const RunRecord> edit_query(int64_t serial,
                                              const std::function<bool(RunRecord&)>& edit);
  void edit_member(NodeId id, const std::function<bool(MemberRecord&)>& edit);
  void edit_catalog(const std::function<void(ScriptCatalog&)>& edit);
  void remove_query(int64_t serial);

 private:
  // `plan` gives no edits if there is nothing to do.
  bool settle(const std::function<std::vector<Directory::Edit>(const ClusterView&)>& plan);

  Directory& directory_;
  std::mutex refreshing_;
  mutable std::mutex mutex_;
  std::shared_ptr<const ClusterView> view_ = std::make_shared<ClusterView>();
};

// ZooKeeper takes a megabyte, and a record may hold two scripts.
constexpr size_t kMostRecordedBytes = 400 << 10;

}  // namespace weir
