#include "cluster/zookeeper.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <span>
#include <thread>
#include <utility>

#include <fmt/core.h>
#define THREADED
#include <zookeeper/zookeeper.h>

#include "base/text.h"
#include "base/unavailable.h"
#include "data/parse_value.h"

namespace weir {
namespace {

using Handle = std::shared_ptr<zhandle_t>;
using Time = std::chrono::steady_clock;

constexpr int kMostValueBytes = 1 << 20;
// A server drops the connection at a request of a megabyte, which would look like an outage.
constexpr size_t kMostWrittenBytes = kMostValueBytes - (8 << 10);
constexpr std::chrono::milliseconds kLookUpPause{500};
// Members come last, so that a node which a query names is not missed.
constexpr std::string_view kFolders[] = {"queries", "", "members"};

std::string folder_of(const std::string& path) {
  const size_t slash = path.find('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

// The client gives the same error for a wrong list as for a name server that does not answer.
bool is_server_list(std::string_view text) {
  const std::string_view chroot = text.substr(std::min(text.find('/'), text.size()));
  for (std::string_view rest = text.substr(0, text.size() - chroot.size());;) {
    const std::string_view server = rest.substr(0, rest.find(','));
    const size_t colon = server.rfind(':');
    if (colon == 0 || colon == server.npos) return false;
    const int64_t port = parse_integer(server.substr(colon + 1)).value_or(0);
    if (port < 1 || port > 65'535) return false;
    if (server.size() == rest.size()) break;
    rest.remove_prefix(server.size() + 1);
  }
  const std::string path = std::string(chroot) + "/";
  return chroot == "/" || std::ranges::none_of(std::array{"//", "/./", "/../"}, [&](auto wrong) {
           return path.find(wrong) != path.npos;
         });
}

class ZooKeeperDirectory final : public Directory {
 public:
  ZooKeeperDirectory(std::string hosts, const std::string& cluster, int64_t timeout_ms)
      : hosts_(std::move(hosts)), root_("/weir/" + cluster), timeout_(timeout_ms) {
    zoo_set_debug_level(ZooLogLevel{});
    connect();
    keeper_ = std::jthread([this](const std::stop_token& stop) { keep_session(stop); });
  }

  ~ZooKeeperDirectory() override { resign(); }

  void resign() override {
    keeper_ = {};
    std::unique_lock lock(mutex_);
    lease_.is_in_touch = false;
    const Handle last = std::exchange(handle_, nullptr);
    lock.unlock();
  }

  void watch(std::function<void()> on_change) override {
    const std::lock_guard lock(mutex_);
    on_change_ = std::move(on_change);
  }

  Lease lease() override {
    const std::lock_guard lock(mutex_);
    return lease_;
  }

  Entries read() override {
    const std::lock_guard turn(reading_);
    const Handle handle = prepared_handle();
    try {
      for (const std::string_view folder : kFolders) read_folder(handle, std::string(folder));
    } catch (const RunError&) {
      forget_all();
      throw;
    }
    return entries_;
  }

  bool apply(const std::vector<Edit>& edits) override {
    const Handle handle = prepared_handle();
    std::vector<std::string> paths(edits.size());
    std::vector<zoo_op_t> operations(edits.size());
    std::vector<zoo_op_result_t> results(edits.size());
    size_t bytes = 0;
    for (size_t i = 0; i < edits.size(); ++i) {
      const auto& [path, value, version, is_leased] = edits[i];
      const char* full = (paths[i] = full_path(path)).c_str();
      const int size = value ? static_cast<int>(value->size()) : 0;
      bytes += paths[i].size() + size;
      if (!value) {
        zoo_delete_op_init(&operations[i], full, static_cast<int>(*version));
      } else if (version) {
        zoo_set_op_init(&operations[i], full, value->data(), size, static_cast<int>(*version),
                        nullptr);
      } else {
        zoo_create_op_init(&operations[i], full, value->data(), size, &ZOO_OPEN_ACL_UNSAFE,
                           is_leased ? ZOO_EPHEMERAL : ZOO_PERSISTENT, nullptr, 0);
      }
    }
    if (bytes > kMostWrittenBytes) {
      throw RunError("ZooKeeper takes no write of " + format_bytes(bytes),
                     "shorten the script, or drop some tables or views");
    }
    const int code =
        zoo_multi(handle.get(), static_cast<int>(edits.size()), operations.data(), results.data());
    // A watch may fire only after the next read.
    if (const std::lock_guard lock(mutex_); true) {
      for (const Edit& edit : edits) {
        changed_.insert(edit.path);
        if (code != ZOK || !edit.value || !edit.version) listed_.erase(folder_of(edit.path));
      }
    }
    if (code == ZBADVERSION || code == ZNODEEXISTS || code == ZNONODE) return false;
    check(code);
    return true;
  }

 private:
  std::string full_path(const std::string& path) const {
    return path.empty() ? root_ : root_ + "/" + path;
  }

  void check(int code) const {
    if (code == ZOK) return;
    const std::string message = fmt::format("ZooKeeper at {}: {}", printable(hosts_), zerror(code));
    if (code == ZNOAUTH || code == ZNONODE)
      throw RunError(message, "Weir must be able to make and write " + root_ + " there");
    throw Unavailable(message, "ask again once it is back");
  }

  // It waits for the name server, and leaves no handle if no name is known there.
  void connect() {
    const std::lock_guard opening(opening_);
    zhandle_t* opened = zookeeper_init(hosts_.c_str(), on_event, static_cast<int>(timeout_.count()),
                                       nullptr, this, 0);
    // Or it would look the names up around every request, and lose its session when that fails.
    if (opened) zoo_set_servers_resolution_delay(opened, -1);
    const std::lock_guard lock(mutex_);
    if (opened) handle_ = Handle(opened, zookeeper_close);
    is_unresolved_ = !opened;
    lost_ = Time::now();
  }

  // Closing it waits for its threads, so that is done outside the lock.
  Handle take_handle() {
    const std::lock_guard lock(mutex_);
    lease_ = {lease_.number + std::exchange(had_session_, false), false};
    has_expired_ = is_prepared_ = false;
    listed_.clear();
    are_all_changed_ = true;
    if (on_change_) on_change_();
    return std::exchange(handle_, nullptr);
  }

  void keep_session(const std::stop_token& stop) {
    for (std::unique_lock lock(mutex_); !stop.stop_requested();) {
      signal_.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return has_expired_; });
      const std::chrono::milliseconds patience = is_unresolved_ ? kLookUpPause : granted_;
      if (!has_expired_ && (lease_.is_in_touch || Time::now() < lost_ + patience)) continue;
      lock.unlock();
      take_handle();
      connect();
      lock.lock();
    }
  }

  static void on_event(zhandle_t* handle, int type, int state, const char* path, void* context) {
    auto& self = *static_cast<ZooKeeperDirectory*>(context);
    const std::lock_guard opened(self.opening_);
    const std::lock_guard lock(self.mutex_);
    if (handle != self.handle_.get()) return;
    if (type == ZOO_SESSION_EVENT) {
      if (self.lease_.is_in_touch) self.lost_ = Time::now();
      self.had_session_ |= self.lease_.is_in_touch = state == ZOO_CONNECTED_STATE;
      self.has_expired_ = state == ZOO_EXPIRED_SESSION_STATE;
      if (self.lease_.is_in_touch)
        self.granted_ = std::chrono::milliseconds(zoo_recv_timeout(handle));
      self.signal_.notify_all();
    } else {
      const std::string_view full = path;
      const std::string own(full.substr(std::min(full.size(), self.root_.size() + 1)));
      type == ZOO_CHILD_EVENT ? void(self.listed_.erase(own)) : void(self.changed_.insert(own));
    }
    if (self.on_change_) self.on_change_();
  }

  Handle prepared_handle() {
    std::unique_lock lock(mutex_);
    if (is_unresolved_) {
      throw Unavailable(fmt::format("ZooKeeper at {}: no address is found", printable(hosts_)),
                        "check the names, and the name server");
    }
    if (!lease_.is_in_touch) check(ZCONNECTIONLOSS);
    Handle handle = handle_;
    if (is_prepared_) return handle;
    lock.unlock();
    for (const std::string& path : {std::string("/weir"), root_, full_path("queries"),
                                    full_path("names"), full_path("members")}) {
      const int code = zoo_create(handle.get(), path.c_str(), "", 0, &ZOO_OPEN_ACL_UNSAFE,
                                  ZOO_PERSISTENT, nullptr, 0);
      if (code != ZNODEEXISTS && zoo_exists(handle.get(), path.c_str(), 0, nullptr) != ZOK)
        check(code);
    }
    lock.lock();
    is_prepared_ = handle == handle_;
    return handle;
  }

  void forget_all() {
    const std::lock_guard lock(mutex_);
    listed_.clear();
    are_all_changed_ = true;
  }

  void read_folder(const Handle& handle, const std::string& folder) {
    std::unique_lock lock(mutex_);
    if (std::exchange(are_all_changed_, false)) {
      for (const auto& [path, entry] : entries_) changed_.insert(path);
    }
    const bool must_list = listed_.insert(folder).second;
    std::set<std::string> wanted;
    std::erase_if(changed_, [&](const std::string& path) {
      if (folder_of(path) == folder) wanted.insert(path);
      return folder_of(path) == folder || path.starts_with("names/");
    });
    lock.unlock();
    if (must_list) {
      String_vector names{};
      check(zoo_get_children(handle.get(), full_path(folder).c_str(), 1, &names));
      for (const char* name : std::span(names.data, names.count)) {
        const std::string path = folder.empty() ? name : folder + "/" + name;
        if (!entries_.contains(path)) wanted.insert(path);
      }
      deallocate_String_vector(&names);
    }
    for (const std::string& path : wanted) read_entry(handle, path);
  }

  void read_entry(const Handle& handle, const std::string& path) {
    Stat facts{};
    int size = kMostValueBytes;
    const int code =
        zoo_get(handle.get(), full_path(path).c_str(), 1, buffer_.get(), &size, &facts);
    if (code == ZNONODE) return void(entries_.erase(path));
    check(code);
    entries_[path] = std::make_shared<Entry>(
        Entry{std::string(buffer_.get(), std::max(size, 0)), facts.version, facts.czxid});
  }

  std::string hosts_;
  std::string root_;
  std::chrono::milliseconds timeout_;

  std::mutex opening_;  // No event is looked at before its handle is known.
  std::mutex mutex_;
  std::condition_variable_any signal_;
  Handle handle_;
  Lease lease_;
  Time::time_point lost_;
  std::chrono::milliseconds granted_ = timeout_;  // ZooKeeper keeps a time-out within its bounds.
  bool is_unresolved_ = false;
  bool had_session_ = false;
  bool has_expired_ = false;
  bool is_prepared_ = false;
  std::function<void()> on_change_;
  // What watches have not touched need not be read again.
  std::set<std::string> listed_;
  std::set<std::string> changed_;
  bool are_all_changed_ = false;

  std::mutex reading_;
  Entries entries_;
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kMostValueBytes);
  std::jthread keeper_;
};

}  // namespace

std::unique_ptr<Directory> open_zookeeper(const std::string& hosts, const std::string& cluster,
                                          int64_t timeout_ms) {
  if (!is_server_list(hosts)) {
    throw SqlError({}, quote(hosts) + " is no list of ZooKeeper servers",
                   "write HOST:PORT,HOST:PORT, as in 127.0.0.1:2181");
  }
  return std::make_unique<ZooKeeperDirectory>(hosts, cluster, timeout_ms);
}

}  // namespace weir
