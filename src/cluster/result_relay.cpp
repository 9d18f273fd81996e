#include "cluster/result_relay.h"

#include "cluster/element_wire.h"

namespace weir {
namespace {

constexpr int64_t kRoundNs = 50 * kNanosPerMilli;
constexpr int64_t kPatienceNs = 1'000 * kNanosPerMilli;
constexpr int64_t kLingerNs = 5'000 * kNanosPerMilli;
constexpr size_t kReplyBytes = 1 << 20;

}  // namespace

std::shared_ptr<ResultFeed> ResultRelay::watch(int64_t serial) {
  const auto [entry, is_new] = watches_.try_emplace(serial);
  if (is_new) entry->second.id = context_.random.next();
  if (is_new) context_.bell.wake();
  entry->second.used_ns = context_.site.scheduler.clock().steady_ns();
  return entry->second.feed;
}

bool ResultRelay::has_heard(int64_t serial) const {
  return watches_.contains(serial) && watches_.at(serial).rounds > 1;
}

void ResultRelay::hear(NodeId from, const ResultsRequest& request) {
  const auto [generation, feed] = host_.feed_of(request.serial);
  ResultsReply reply{request, generation};
  if (feed) {
    const ResultFeed::Heading& heading = feed->heading();
    put_type(reply.row_type, Type::row(heading.schema));
    std::tie(reply.updates, reply.table, reply.key) =
        std::tie(heading.updates, heading.table, heading.key);
    reply.next = request.from.value_or(feed->oldest());
  }
  for (size_t bytes = 0; feed && bytes < kReplyBytes;) {
    const std::optional<ResultFeed::Rows> rows = feed->read(reply.next, 0);
    if (!rows || rows->batch.rows == 0) break;
    reply.skipped += rows->first - std::exchange(reply.next, rows->first + rows->batch.rows);
    put_element(reply.batches.emplace_back(), Element::rows(rows->batch), 0);
    bytes += reply.batches.back().size();
  }
  context_.send(from, reply);
}

void ResultRelay::hear(NodeId from, const ResultsReply& reply) {
  const auto found = watches_.find(reply.request.serial);
  const RunRecord* record = context_.view->query(reply.request.serial);
  if (found == watches_.end() || found->second.id != reply.request.watch) return;
  Watch& watch = found->second;
  if (watch.asked.erase(from) == 0) return;
  // Its end has a generation of its own.
  if (!watch.feed && record && reply.generation > 0 &&
      reply.generation == record->generation - !is_active(record->state)) {
    ByteReader in(reply.row_type);
    watch.generation = reply.generation;
    watch.feed = std::make_shared<ResultFeed>(
        ResultFeed::Heading{read_type(in).fields(), reply.updates, reply.table, reply.key});
  }
  if (!watch.feed || reply.generation != watch.generation) return;
  watch.positions[from] = reply.next;
  watch.has_had_rows |= !reply.batches.empty();
  watch.feed->skip(reply.skipped);
  for (const std::string& bytes : reply.batches) {
    ByteReader in(bytes);
    watch.feed->add(read_element(in, 0).batch);
  }
}

void ResultRelay::tend() {
  for (auto at = watches_.begin(); at != watches_.end();)
    at = tend(at->first, at->second) ? std::next(at) : watches_.erase(at);
}

bool ResultRelay::tend(int64_t serial, Watch& watch) {
  if (watch.feed.use_count() > 1) watch.used_ns = context_.now_ns;
  if (!watch.asked.empty() && !context_.has_passed(watch.asked_ns, kPatienceNs)) return true;
  const RunRecord* record = context_.view->query(serial);
  const bool runs = record && is_active(record->state);
  if (watch.feed && (!record || (runs && record->generation > watch.generation))) {
    watch.feed->close(record ? "restarted" : "cancelled");
    return false;
  }
  if (context_.has_passed(watch.used_ns, kLingerNs)) return false;
  if (watch.feed && watch.had_ended && !watch.has_had_rows && !runs) {
    watch.feed->close(record->wish == RunRecord::Wish::Cancel ? "cancelled"
                                                              : name_of(record->state));
    return true;
  }
  if (watch.rounds > 0 && !context_.has_passed(watch.asked_ns, kRoundNs)) return true;
  ++watch.rounds;
  watch.asked.clear();
  watch.asked_ns = context_.now_ns;
  watch.had_ended = !runs;
  watch.has_had_rows = false;
  for (const auto& [node, listed] : context_.view->members) {
    if (!context_.reaches(node)) continue;
    watch.asked.insert(node);
    const auto position = watch.positions.find(node);
    context_.send(
        node, ResultsRequest{serial, watch.id,
                             position == watch.positions.end() ? std::nullopt
                                                               : std::optional(position->second)});
  }
  context_.has_passed(watch.asked_ns, kPatienceNs);
  return true;
}

}  // namespace weir
