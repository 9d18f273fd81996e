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

void Node::check(Script script) const {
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
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(millis);
  for (std::unique_lock lock(graph_->mutex);;) {
    const int64_t seen = graph_->turns;
    lock.unlock();
    if (done()) return true;
    lock.lock();
    if (!graph_->changed.wait_until(lock, deadline, [&] { return graph_->turns != seen; }))
      return false;
  }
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
