#include "simulate/wide_area/topology.h"

#include <algorithm>
#include <numeric>

#include "simulate/agenda.h"

namespace weir::wide_area {
namespace {

constexpr size_t kDomains = 3;
constexpr size_t kDomainRouters = 4;
constexpr size_t kTransitRouters = kDomains * kDomainRouters;
constexpr size_t kStubsPerRouter = 4;
constexpr size_t kStubRouters = 31;
static_assert(kTransitRouters * (1 + kStubsPerRouter * kStubRouters) == Topology::kRouters);

class Graph {
 public:
  Graph(size_t routers, Random& random)
      : distances_(routers, std::vector<double>(routers, INFINITY)), random_(random) {
    for (size_t i = 0; i < routers; ++i) distances_[i][i] = 0;
  }

  void link(size_t a, size_t b, double least_ms, double most_ms) {
    distances_[a][b] = distances_[b][a] = draw_between(random_, least_ms, most_ms) / 1e3;
  }

  std::vector<std::vector<double>> shortest_paths() && {
    for (size_t via = 0; via < distances_.size(); ++via) {
      for (std::vector<double>& from : distances_) {
        for (size_t to = 0; to < from.size(); ++to)
          from[to] = std::min(from[to], from[via] + distances_[via][to]);
      }
    }
    return std::move(distances_);
  }

 private:
  std::vector<std::vector<double>> distances_;
  Random& random_;
};

Graph make_transit(Random& random) {
  Graph graph(kTransitRouters, random);
  for (size_t a = 0; a < kTransitRouters; ++a) {
    for (size_t b = a - a % kDomainRouters; b < a; ++b) graph.link(a, b, 5, 15);
  }
  for (size_t a = 0; a < kDomains; ++a) {
    for (size_t b = 0; b < a; ++b) {
      const size_t end = a * kDomainRouters + random.below(kDomainRouters);
      graph.link(end, b * kDomainRouters + random.below(kDomainRouters), 20, 40);
    }
  }
  return graph;
}

Graph make_stub(Random& random) {
  Graph graph(kStubRouters, random);
  for (size_t a = 1; a < kStubRouters; ++a) {
    const size_t parent = random.below(a);
    for (size_t b = 0; b < a; ++b) {
      if (b == parent || random.one_in(10)) graph.link(a, b, 1, 3);
    }
  }
  return graph;
}

}  // namespace

Topology::Topology(size_t nodes, Random& random)
    : transit_(make_transit(random).shortest_paths()), capacity_seed_(random.next()) {
  while (stubs_.size() < kTransitRouters * kStubsPerRouter)
    stubs_.push_back({make_stub(random).shortest_paths(), draw_between(random, 2, 8) / 1e3});
  std::vector<size_t> order(kRouters);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 1; i < kRouters; ++i) std::swap(order[i], order[random.below(i + 1)]);
  std::vector<double> crowd(kRouters);
  for (size_t i = 0; i < nodes; ++i) ++crowd[routers_.emplace_back(order[i % kRouters])];
  for (size_t a = 0; a < kRouters; ++a) {
    for (size_t b = 0; crowd[a] > 0 && b < a; ++b)
      mean_delay_ += crowd[a] * crowd[b] * between_routers(a, b);
  }
  mean_delay_ /= static_cast<double>(nodes * (nodes - 1)) / 2;
}

double Topology::between_routers(size_t from, size_t to) const {
  const auto stub_of = [](size_t router) { return (router - kTransitRouters) / kStubRouters; };
  const auto place_of = [](size_t router) { return (router - kTransitRouters) % kStubRouters; };
  if (std::min(from, to) >= kTransitRouters && stub_of(from) == stub_of(to))
    return stubs_[stub_of(from)].within[place_of(from)][place_of(to)];
  double delay = 0;
  const auto climb = [&](size_t router) {
    if (router < kTransitRouters) return router;
    const Stub& stub = stubs_[stub_of(router)];
    delay += stub.within[0][place_of(router)] + stub.uplink;
    return stub_of(router) / kStubsPerRouter;
  };
  const double across = transit_[climb(from)][climb(to)];
  return delay + across;
}

double Topology::delay(NodeId from, NodeId to) const {
  return between_routers(routers_[from - 1], routers_[to - 1]);
}

double Topology::capacity(NodeId from, NodeId to) const {
  Random random(capacity_seed_ + std::min(from, to) * nodes() + std::max(from, to));
  return draw_between(random, 10e6, 100e6);
}

}  // namespace weir::wide_area
