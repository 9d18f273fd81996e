// Queries -> FS1 -> CS -> FS2 -> IS -> FS3, which feeds its results back to CS.
//
// The front (FS), cache (CS) and index (IS) services are each an array of partitions by replicas.

#include <algorithm>
#include <deque>
#include <map>
#include <memory>

#include "apps.h"
#include "corpus.h"
#include "generator.h"

namespace s4 {
namespace {

constexpr size_t kResults = 10;
constexpr size_t kCacheEntries = 2500;

struct Seat {
  uint32_t partition = 0;
  uint32_t replica = 0;
};

struct Array {
  uint32_t partitions;
  uint32_t replicas;

  constexpr Seat seat(uint64_t spread, int64_t qid) const {
    return {static_cast<uint32_t>(spread % partitions),
            static_cast<uint32_t>(qid / partitions % replicas)};
  }
};
constexpr Array kFront{4, 1};
constexpr Array kCache{4, 2};
constexpr Array kIndex{4, 2};

using Documents = std::vector<uint32_t>;

struct Query {
  int64_t qid = 0;
  weir::Time time;
  Terms terms;
};

struct Lookup {
  Query query;
  std::optional<Documents> hit;
};

struct IndexCall {
  Seat seat;
  Query query;
};

struct PartialResult {
  Query query;
  std::vector<Match> matches;
};

struct CacheEntry {
  Seat seat;
  Terms terms;
  Documents documents;
};

struct Answer {
  int64_t qid = 0;
  std::string_view cache;
  std::string documents;
};

// That so many replicas of the cache are done with a query.
struct Settled {
  uint32_t replicas = 0;
};

Seat front_seat(const Query& query) { return kFront.seat(query.qid, query.qid); }

Seat cache_seat(const Query& query) {
  uint64_t hash = 0;
  for (const uint32_t term : query.terms) hash = mix(hash + term);
  return kCache.seat(hash, query.qid);
}

Answer answer(const Query& query, std::string_view cache, const Documents& documents) {
  std::string list;
  for (const uint32_t document : documents)
    list += (list.empty() ? "" : " ") + std::to_string(document);
  return {query.qid, cache, list};
}

// CS1 and CS2 are two handlers on the same state.
struct Cache {
  struct Item {
    Documents documents;
    uint64_t last_use = 0;
  };

  std::map<Terms, Item> items;
  std::map<uint64_t, Terms> by_last_use;
  uint64_t uses = 0;

  void on(const Query& query, weir::Context& context) {
    const auto found = items.find(query.terms);
    if (found == items.end()) return context.emit(Lookup{query, std::nullopt});
    touch(found->second, query.terms);
    context.emit(Lookup{query, found->second.documents});
    context.emit(Settled{kCache.replicas});
  }

  void on(const CacheEntry& entry, weir::Context& context) {
    Item& item = items[entry.terms];
    item.documents = entry.documents;
    touch(item, entry.terms);
    if (items.size() > kCacheEntries)
      items.erase(by_last_use.extract(by_last_use.begin()).mapped());
    context.emit(Settled{1});
  }

  void touch(Item& item, const Terms& terms) {
    by_last_use.erase(item.last_use);
    by_last_use.emplace_hint(by_last_use.end(), item.last_use = ++uses, terms);
  }
};

struct Dispatcher {
  void on(const Lookup& lookup, weir::Context& context) {
    if (lookup.hit) return context.emit(answer(lookup.query, "hit", *lookup.hit));
    for (uint32_t partition = 0; partition < kIndex.partitions; ++partition) {
      context.emit(IndexCall{kIndex.seat(partition, lookup.query.qid), lookup.query});
    }
  }
};

struct Index {
  std::shared_ptr<const Corpus> corpus;

  void on(const IndexCall& call, weir::Context& context) const {
    context.emit(
        PartialResult{call.query, corpus->search(call.seat.partition, call.query.terms, kResults)});
  }
};

// One for each query that has missed.
struct Merger {
  std::vector<Match> matches;
  uint32_t partitions = 0;

  void on(const PartialResult& part, weir::Context& context) {
    matches.insert(matches.end(), part.matches.begin(), part.matches.end());
    if (++partitions < kIndex.partitions) return;
    std::ranges::sort(matches, is_better);
    CacheEntry entry{cache_seat(part.query), part.query.terms, {}};
    for (size_t i = 0; i < std::min(matches.size(), kResults); ++i)
      entry.documents.push_back(matches[i].document);
    context.emit(answer(part.query, "miss", entry.documents));
    for (entry.seat.replica = 0; entry.seat.replica < kCache.replicas; ++entry.seat.replica)
      context.emit(entry);
    context.remove();
  }
};

// Lets a query in once the last has settled, so that hits and misses do not depend on timing.
struct Turnstile {
  std::deque<Query> waiting;
  uint32_t unsettled = 0;

  void on(const Query& query, weir::Context& context) {
    waiting.push_back(query);
    on(Settled{0}, context);
  }

  void on(const Settled& settled, weir::Context& context) {
    unsettled -= settled.replicas;
    if (unsettled > 0 || waiting.empty()) return;
    unsettled = kCache.replicas;
    context.emit(waiting.front());
    waiting.pop_front();
  }
};

}  // namespace

void add_search(weir::App& app, Options& options) {
  const Load load = Load::from(options);
  const auto documents =
      static_cast<uint32_t>(options.take_number("--documents", 100'000, 1, 10'000'000));
  const auto corpus = std::make_shared<const Corpus>(load.seed, documents, kIndex.partitions);
  const Zipf popularity(corpus->queries().size(), 0.9);
  auto queries = generate(app, "Queries", load, [=](int64_t qid, weir::Time time) {
    Draws draws(load.seed, qid);
    return Query{qid, time, corpus->queries()[popularity(draws) - 1]};
  });

  const auto cache = app.element<Cache>("CS");
  const weir::Stream<Settled> settled = cache.output<Settled>();
  if (options.take_flag("--one-at-a-time")) {
    queries =
        app.element<Turnstile>("Turnstile").from(queries).from(settled.feedback()).output<Query>();
  }
  const auto front = app.element<Collector>("FS1").from(queries, front_seat);
  cache.from(front.output<Query>(), cache_seat);
  const auto dispatcher = app.element<Dispatcher>("FS2").from(
      cache.output<Lookup>(), [](const Lookup& lookup) { return front_seat(lookup.query); });
  const auto index =
      app.element("IS", Index{corpus}).from(dispatcher.output<IndexCall>(), &IndexCall::seat);
  const auto merger = app.element<Merger>("FS3").from(
      index.output<PartialResult>(), [](const PartialResult& part) { return part.query.qid; });
  cache.from(merger.output<CacheEntry>().feedback(), &CacheEntry::seat);

  const auto result =
      app.element<Collector>("Res").from(dispatcher.output<Answer>()).from(merger.output<Answer>());
  app.table("results", result.output<Answer>());
}

}  // namespace s4
