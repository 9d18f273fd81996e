#include "engine/node/node.h"

#include "engine/node/node_graph.h"

namespace weir {

Node::Node(Scheduler& scheduler, StateFolder& folder, NodeSettings settings)
    : graph_(std::make_unique<NodeGraph>(scheduler, folder, std::move(settings))) {}

Node::~Node() = default;

std::shared_ptr<Application> Node::apply(QuerySpec spec, Intent intent, bool is_dry_run) {
  std::unique_lock lock(graph_->mutex);
  if (intent == Intent::Resume) {
    spec = graph_->find(spec.name).record.spec;
  } else {
    spec.preamble = graph_->catalog().preamble_for(spec.script);
  }
  lock.unlock();
  const NodeSettings& settings = graph_->settings();
  auto application = std::make_shared<Application>(Application{
      prepare_query(std::move(spec), settings.connectors, settings.app, settings.environment),
      intent, is_dry_run});
  lock.lock();
  graph_->consider(application);
  return application;
}

Verdict Node::admit(QuerySpec spec, Intent intent, bool is_dry_run) {
  const std::shared_ptr<Application> application = apply(std::move(spec), intent, is_dry_run);
  if (!await([&] { return is_ready(*application); }, kLongestWaitMs))
    throw RunError("the query's trial has not ended", "ask again");
  return decide(*application);
}

void Node::drain(const std::string&, bool) {
  throw Conflict("this node is in no cluster, so its work has nowhere to go",
                 "SIGTERM stops it at a checkpoint");
}

void Node::check(Script script) {
  QuerySpec spec{.script = std::move(script)};
  if (const std::lock_guard lock(graph_->mutex); true)
    spec.preamble = graph_->catalog().preamble_for(spec.script);
  const NodeSettings& settings = graph_->settings();
  prepare_query(std::move(spec), settings.connectors, settings.app, settings.environment);
}

bool Node::is_ready(const Application& application) const {
  const std::lock_guard lock(graph_->mutex);
  return !application.trial;
}

Verdict Node::decide(Application& application) {
  const std::lock_guard lock(graph_->mutex);
  return graph_->decide(application);
}

void Node::stop(const std::string& name) {
  const std::lock_guard lock(graph_->mutex);
  graph_->wish(graph_->find(name), Query::Wish::Stop);
}

void Node::cancel(const std::string& name) {
  const std::lock_guard lock(graph_->mutex);
  graph_->wish(graph_->find(name), Query::Wish::Cancel);
}

void Node::shut_down() {
  const std::lock_guard lock(graph_->mutex);
  graph_->shut_down();
}

bool Node::is_settled(const std::string& name) const {
  const std::lock_guard lock(graph_->mutex);
  return graph_->is_settled(name);
}

bool Node::is_at_rest() const {
  const std::lock_guard lock(graph_->mutex);
  return graph_->is_at_rest();
}

bool Node::await(const std::function<bool()>& done, int64_t millis) const {
  return graph_->turns.await(done, millis);
}

std::vector<QueryStatus> Node::queries() const {
  const std::lock_guard lock(graph_->mutex);
  return graph_->statuses();
}

QueryStatus Node::query(const std::string& name) const {
  const std::lock_guard lock(graph_->mutex);
  return graph_->status_in_full(graph_->find(name));
}

std::vector<GraphStep> Node::graph() const {
  const std::lock_guard lock(graph_->mutex);
  return graph_->graph();
}

NodeStatus Node::status() const {
  const std::lock_guard lock(graph_->mutex);
  return graph_->status();
}

std::map<std::string, std::string> Node::catalog() const {
  const std::lock_guard lock(graph_->mutex);
  return graph_->catalog().statements;
}

std::shared_ptr<ResultFeed> Node::results(const std::string& name) const {
  const std::lock_guard lock(graph_->mutex);
  return graph_->find(name).feed;
}

}  // namespace weir
