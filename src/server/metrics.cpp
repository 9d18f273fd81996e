#include "server/metrics.h"

#include <algorithm>

#include <fmt/core.h>

namespace weir {
namespace {

using Value = std::optional<double>;

Value in_seconds(const auto& millis) {
  return millis ? Value(static_cast<double>(*millis) / 1e3) : std::nullopt;
}

class Page {
 public:
  explicit Page(const std::vector<QueryStatus>& queries) : queries_(queries) {}

  void head(std::string_view name, std::string_view help) {
    text += fmt::format("# HELP weir_{0} {1}\n# TYPE weir_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
  }

  void add(std::string_view name, std::string_view help, auto value) {
    head(name, help);
    text += fmt::format("weir_{} {}\n", name, value);
  }

  // A query's name needs no escapes.
  void add_each(std::string_view name, std::string_view help, auto figure) {
    head(name, help);
    for (const QueryStatus& query : queries_) {
      if (const Value value = std::invoke(figure, query))
        text += fmt::format("weir_{}{{query=\"{}\"}} {}\n", name, query.spec.name, *value);
    }
  }

  std::string text;

 private:
  const std::vector<QueryStatus>& queries_;
};

void add_cluster(Page& page, const ClusterStatus& cluster) {
  page.head("cluster_members", "The cluster's nodes by state, as this one sees them.");
  for (const char* state : {"working", "standby", "draining", "drained", "unreachable"})
    page.text += fmt::format("weir_cluster_members{{state=\"{}\"}} {}\n", state,
                             std::ranges::count(cluster.members, state, &MemberStatus::state));
  const auto self = std::ranges::find(cluster.members, cluster.node, &MemberStatus::name);
  const bool is_listed = self != cluster.members.end();
  page.add("cluster_coordinator", "1 if this node is the coordinator.",
           is_listed && self->is_coordinator ? 1 : 0);
  page.add("member_cores", "CPU that this node alone uses.", is_listed ? self->cores : 0);
  page.add("member_state_bytes", "The state that it alone holds.",
           is_listed ? self->state_bytes : 0);
  page.add_each("query_generation", "1 at first, and more with each restart.",
                &QueryStatus::generation);
  page.add_each("query_nodes", "Nodes that it runs on.",
                [](const QueryStatus& query) { return query.placement.size(); });
}

}  // namespace

std::string render_metrics(const NodeStatus& node, const std::vector<QueryStatus>& queries) {
  using Query = const QueryStatus&;
  Page page(queries);
  page.add("ready", "1 unless this node cannot store, or is out of touch with ZooKeeper.",
           node.trouble.empty() ? 1 : 0);
  page.add("cores", "CPU that the node, or its whole cluster, uses.", node.cores);
  page.add("spare_cores", "CPU that the kernel would let it use.", node.spare_cores);
  page.add("saved_cores", "CPU that sharing saves.", node.saved_cores);
  // A cluster's sum falls when a node leaves, which a counter must not.
  if (!node.cluster)
    page.add("worker_busy_seconds_total", "Time that workers have spent on queries.",
             node.busy_seconds);
  page.add("shared_parts", "Steps that queries can share.", node.shared_parts);
  page.add("state_bytes", "The state of all operators.", node.state_bytes);
  page.add("memory_limit_bytes", "The limit on that.", node.memory_bytes);
  page.head("worker_load", "Each worker's load, as admission counts it.");
  for (size_t i = 0; i < node.worker_loads.size(); ++i)
    page.text += fmt::format("weir_worker_load{{worker=\"{}\"}} {}\n", i, node.worker_loads[i]);
  page.head("query_state", "1 for the state that the query is in.");
  for (Query query : queries)
    page.text += fmt::format("weir_query_state{{query=\"{}\",state=\"{}\"}} 1\n", query.spec.name,
                             name_of(query.state));
  page.add_each("query_rows_read_total", "Rows read in this run.",
                [](Query query) { return query.rows.read; });
  page.add_each("query_rows_written_total", "Rows written in this run.",
                [](Query query) { return query.rows.written; });
  page.add_each("query_late_rows_total", "Rows that came too late.",
                [](Query query) { return query.rows.late; });
  page.add_each("query_bad_rows_total", "Rows that could not be read whole.",
                [](Query query) { return query.rows.bad; });
  page.add_each("query_results_total", "Results whose latency was measured.",
                &QueryStatus::results);
  page.add_each("query_results_over_target_total", "Those that missed the target.",
                &QueryStatus::results_over_target);
  page.add_each("query_latency_target_seconds", "The p99 target.",
                [](Query query) { return in_seconds(query.spec.latency_ms); });
  page.add_each("query_latency_p50_seconds", "Over the last 10 to 20 seconds.",
                [](Query query) { return in_seconds(query.p50_ms); });
  page.add_each("query_latency_p99_seconds", "Over the last 10 to 20 seconds.",
                [](Query query) { return in_seconds(query.p99_ms); });
  page.add_each("query_projected_p99_seconds", "What the cost model expects.",
                [](Query query) { return in_seconds(query.projected_p99_ms); });
  page.add_each("query_cpu_seconds_total", "Its share of the node's CPU.",
                &QueryStatus::cpu_seconds);
  page.add_each("query_cores", "That share, of late.", &QueryStatus::cores);
  page.add_each("query_cores_alone", "What it would take if it shared nothing.",
                &QueryStatus::cores_alone);
  page.add_each("query_state_bytes", "Its state, with what it shares.", &QueryStatus::state_bytes);
  page.add_each("query_checkpoint_timestamp_seconds", "When its last checkpoint began.",
                [](Query query) {
                  return query.checkpoint > 0 ? in_seconds(std::optional(query.checkpoint_time))
                                              : std::nullopt;
                });
  if (node.cluster) add_cluster(page, *node.cluster);
  return std::move(page.text);
}

}  // namespace weir
