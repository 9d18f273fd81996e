#include "tests/cluster/simulated_directory.h"

#include <utility>

#include "base/unavailable.h"

namespace weir {

SimulatedEnsemble::Client::Client(SimulatedEnsemble& ensemble) : ensemble_(ensemble) {
  ensemble_.clients_.push_back(this);
  step();
}

SimulatedEnsemble::Client::~Client() { ensemble_.clients_.remove(this); }

void SimulatedEnsemble::Client::resign() {
  has_resigned_ = true;
  if (lease_.is_in_touch) expire();
}

bool SimulatedEnsemble::Client::step() {
  const int64_t now_ns = ensemble_.clock_.steady_ns();
  const Lease before = lease_;
  lease_.is_in_touch = !is_cut_off && !ensemble_.is_down && !has_resigned_;
  const bool has_lapsed = lease_.is_in_touch ? !ensemble_.sessions_.contains(session_)
                                             : now_ns > heard_ns_ + ensemble_.timeout_ns_;
  if (has_lapsed && std::exchange(session_, 0) != 0) ++lease_.number;
  if (lease_.is_in_touch && session_ == 0) session_ = ++ensemble_.numbers_;
  if (lease_.is_in_touch) ensemble_.sessions_[session_] = heard_ns_ = now_ns;
  const bool has_news = lease_.is_in_touch && news_ns_ <= now_ns;
  if (!has_news && before.number == lease_.number && before.is_in_touch == lease_.is_in_touch)
    return false;
  if (has_news) news_ns_ = INT64_MAX;
  if (on_change_) on_change_();
  return true;
}

void SimulatedEnsemble::Client::require_touch() const {
  if (is_cut_off || ensemble_.is_down || !ensemble_.sessions_.contains(session_))
    throw Unavailable("the directory is out of reach");
  ensemble_.maybe_doubt();
}

Directory::Entries SimulatedEnsemble::Client::read() {
  require_touch();
  return ensemble_.entries;
}

bool SimulatedEnsemble::Client::apply(const std::vector<Edit>& edits) {
  require_touch();
  Entries& entries = ensemble_.entries;
  for (const Edit& edit : edits) {
    const auto found = entries.find(edit.path);
    if (found == entries.end() ? edit.version.has_value() : edit.version != found->second->version)
      return false;
  }
  for (const auto& [path, value, version, is_leased] : edits) {
    if (is_leased) ensemble_.leases_[path] = session_;
    if (!value) {
      entries.erase(path);
      ensemble_.leases_.erase(path);
    } else {
      entries[path] =
          std::make_shared<Entry>(version ? Entry{*value, *version + 1, entries[path]->created}
                                          : Entry{*value, 0, ++ensemble_.numbers_});
    }
  }
  ensemble_.announce();
  ensemble_.maybe_doubt();
  return true;
}

void SimulatedEnsemble::step() {
  std::vector<int64_t> silent;
  for (auto& [session, heard_ns] : sessions_) {
    if (is_down) heard_ns = clock_.steady_ns();
    if (clock_.steady_ns() > heard_ns + timeout_ns_) silent.push_back(session);
  }
  for (const int64_t session : silent) end_session(session);
}

void SimulatedEnsemble::end_session(int64_t session) {
  sessions_.erase(session);
  std::erase_if(leases_, [&](const auto& lease) {
    return lease.second == session && entries.erase(lease.first) > 0;
  });
  announce();
}

void SimulatedEnsemble::announce() {
  for (Client* client : clients_)
    client->news_ns_ =
        std::min(client->news_ns_, clock_.steady_ns() + random_.between(0, most_watch_delay_ns));
}

void SimulatedEnsemble::maybe_doubt() {
  if (calls_per_doubt > 0 && random_.one_in(calls_per_doubt))
    throw Unavailable("the connection was lost");
}

}  // namespace weir
