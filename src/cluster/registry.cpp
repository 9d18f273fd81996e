#include "cluster/registry.h"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "engine/node/service.h"

namespace weir {
namespace {

using Edits = std::vector<Directory::Edit>;

constexpr std::string_view kMembers = "members/";
constexpr std::string_view kQueries = "queries/";
constexpr const char* kCatalog = "catalog";

// No path is used twice, so a version cannot be mistaken for that of a later namesake.
std::string path_in(std::string_view folder, uint64_t id) {
  return fmt::format("{}{:016x}", folder, id);
}

std::string claim_on(const RunRecord& record) { return "names/" + record.charter.spec.name; }

template <typename Record>
ClusterView::Listed<Record> decoded(const Directory::Entries::value_type& found,
                                    const ClusterView::Listed<Record>* known) {
  const auto& [path, entry] = found;
  if (known && known->entry && known->entry->version == entry->version) return *known;
  return {entry, std::make_shared<Record>(decode_record<Record>(entry->value, path))};
}

template <typename Id, typename Listed>
void add_if_in(std::string_view folder, const Directory::Entries::value_type& found,
               const std::map<Id, Listed>& before, std::map<Id, Listed>& after) {
  const std::string& path = found.first;
  if (!path.starts_with(folder)) return;
  Id id = 0;
  std::from_chars(path.data() + folder.size(), path.data() + path.size(), id, 16);
  const auto known = before.find(id);
  after[id] = decoded(found, known == before.end() ? nullptr : &known->second);
}

}  // namespace

const MemberRecord* ClusterView::member(NodeId id) const {
  const auto found = members.find(id);
  return found == members.end() ? nullptr : found->second.record.get();
}

const RunRecord* ClusterView::query(int64_t serial) const {
  const auto found = queries.find(serial);
  return found == queries.end() ? nullptr : found->second.record.get();
}

const RunRecord* ClusterView::query(const std::string& name) const {
  const auto found = serials.find(name);
  return found == serials.end() ? nullptr : query(found->second);
}

const RunRecord& ClusterView::find(const std::string& name) const {
  if (const RunRecord* record = query(name)) return *record;
  std::vector<std::string> names;
  names.reserve(serials.size());
  for (const auto& [known, serial] : serials) names.push_back(known);
  throw no_such_query(name, names);
}

std::string ClusterView::name_of(NodeId id) const {
  return member(id) ? "node " + member(id)->address : "a node";
}

NodeId ClusterView::coordinator() const {
  const auto age = [](const auto& member) { return member.second.entry->created; };
  return members.empty() ? 0 : std::ranges::min_element(members, {}, age)->first;
}

std::set<NodeId> ClusterView::takers(const std::vector<std::string>& components) const {
  std::set<NodeId> willing, able;
  for (const auto& [id, listed] : members) {
    const MemberRecord& member = *listed.record;
    const auto has = [&](const std::string& name) { return member.components.contains(name); };
    if (member.is_leaving || !std::ranges::all_of(components, has)) continue;
    (member.is_draining ? able : willing).insert(id);
  }
  return willing.empty() ? able : willing;
}

std::shared_ptr<const ClusterView> Registry::view() const {
  const std::lock_guard lock(mutex_);
  return view_;
}

std::shared_ptr<const ClusterView> Registry::refresh() {
  const std::lock_guard turn(refreshing_);
  const std::shared_ptr<const ClusterView> before = view();
  auto after = std::make_shared<ClusterView>();
  for (const auto& found : directory_.read()) {
    add_if_in(kMembers, found, before->members, after->members);
    add_if_in(kQueries, found, before->queries, after->queries);
    if (found.first == kCatalog) after->catalog = decoded(found, &before->catalog);
  }
  for (const auto& [serial, listed] : after->queries)
    after->serials[listed.record->charter.spec.name] = serial;
  const std::lock_guard lock(mutex_);
  return view_ = std::move(after);
}

bool Registry::settle(const std::function<Edits(const ClusterView&)>& plan) {
  // Only a write shows that a view was up to date, so a refusal is asked of a fresh one.
  for (bool is_fresh = false;; is_fresh = true) {
    const Edits edits = plan(*view());
    if (edits.empty() && is_fresh) return false;
    const bool is_done = !edits.empty() && directory_.apply(edits);
    refresh();
    if (is_done) return true;
  }
}

void Registry::join(const MemberRecord& member,
                    const std::function<bool(const MemberRecord&)>& is_ghost) {
  refresh();
  settle([&](const ClusterView& view) -> Edits {
    Edits edits;
    if (!view.member(member.id))
      edits.push_back({path_in(kMembers, member.id), encode_record(member), std::nullopt, true});
    for (const auto& [id, listed] : view.members) {
      if (id != member.id && is_ghost(*listed.record))
        edits.push_back({path_in(kMembers, id), std::nullopt, listed.entry->version});
    }
    return edits;
  });
}

// Of two publishers that come at once, only one can rewrite the catalog at the version that both
// saw.
bool Registry::add_query(const RunRecord& record,
                         const std::function<void(const ClusterView&)>& check) {
  while (true) {
    const auto [entry, catalog] = refresh()->catalog;
    const std::shared_ptr<const ClusterView> later = refresh();
    if (later->query(record.charter.spec.name)) return false;
    check(*later);
    Edits edits = {{claim_on(record), ""},
                   {path_in(kQueries, record.serial), encode_record(record)}};
    if (!record.charter.publications.empty())
      edits.push_back({kCatalog, encode_record(*catalog),
                       entry ? std::optional(entry->version) : std::nullopt});
    if (!directory_.apply(edits)) continue;
    refresh();
    return true;
  }
}

std::shared_ptr<const RunRecord> Registry::edit_query(int64_t serial,
                                                      const std::function<bool(RunRecord&)>& edit) {
  const auto record = std::make_shared<RunRecord>();
  const bool is_written = settle([&](const ClusterView& view) -> Edits {
    if (!view.query(serial)) return {};
    *record = *view.query(serial);
    if (!edit(*record)) return {};
    return {{path_in(kQueries, serial), encode_record(*record),
             view.queries.at(serial).entry->version}};
  });
  return is_written ? record : nullptr;
}

void Registry::edit_member(NodeId id, const std::function<bool(MemberRecord&)>& edit) {
  settle([&](const ClusterView& view) -> Edits {
    if (!view.member(id)) return {};
    MemberRecord member = *view.member(id);
    if (!edit(member)) return {};
    return {{path_in(kMembers, id), encode_record(member), view.members.at(id).entry->version}};
  });
}

void Registry::edit_catalog(const std::function<void(ScriptCatalog&)>& edit) {
  settle([&](const ClusterView& view) -> Edits {
    const auto& [entry, before] = view.catalog;
    ScriptCatalog catalog = *before;
    edit(catalog);
    if (catalog.statements == before->statements) return {};
    std::string bytes = encode_record(catalog);
    if (bytes.size() > 2 * kMostRecordedBytes)
      throw Conflict("the cluster's catalog is full", "drop some tables or views");
    return {{kCatalog, std::move(bytes), entry ? std::optional(entry->version) : std::nullopt}};
  });
}

void Registry::remove_query(int64_t serial) {
  settle([&](const ClusterView& view) -> Edits {
    if (!view.query(serial)) return {};
    return {{path_in(kQueries, serial), std::nullopt, view.queries.at(serial).entry->version},
            {claim_on(*view.query(serial)), std::nullopt, 0}};
  });
}

}  // namespace weir
