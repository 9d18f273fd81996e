// The part of JobBuilder that says where tasks run, and lays the channels between them.

#include "engine/job_builder.h"
#include "runtime/channel.h"
#include "runtime/gathering_input.h"
#include "runtime/input_gate.h"

namespace weir {

JobBuilder::Post JobBuilder::add_task(size_t place) {
  survey_.slots.insert(place);
  if (spread_ && place != spread_->slot) return {nullptr, place};
  auto task = std::make_unique<Task>(scheduler_, spread_ ? workers_[0] : place, job_.control_);
  return {job_.tasks_.emplace_back(std::move(task)).get(), place};
}

std::vector<JobBuilder::Post> JobBuilder::add_tasks(size_t instances) {
  std::vector<Post> tasks(instances);
  for (size_t i = 0; i < instances; ++i) {
    const size_t turn = instances > 1 ? i : places_dealt_++ % width();
    tasks[i] = add_task(spread_ ? turn : workers_[turn]);
  }
  return tasks;
}

JobBuilder::Post JobBuilder::add_source_task(size_t instance) {
  if (!spread_) return add_tasks(1)[0];
  readers_dealt_ += instance == 0;
  return add_task(spread_->shards + (readers_dealt_ - 1 + instance) % spread_->readers);
}

JobBuilder::Post JobBuilder::add_task_beside(const Post& other) {
  return spread_ ? add_task(other.place) : add_tasks(1)[0];
}

JobBuilder::Wire JobBuilder::lay(const Post& from, const Post& to, size_t limit_bytes) {
  const int64_t number = survey_.channels++;
  if (from && to) {
    const auto channel = std::make_shared<Channel>(*from, *to, limit_bytes);
    return {channel, channel};
  }
  if (from) return {spread_->wiring->outbound(number, to.place, *from, job_.control_, limit_bytes)};
  if (to) return {nullptr, spread_->wiring->inbound(number, *to, job_.control_, limit_bytes)};
  return {};
}

std::shared_ptr<Input> JobBuilder::merge(Inputs channels, Senders senders, bool may_gather) const {
  if (std::ranges::count(channels, nullptr) > 0) return nullptr;
  const auto gate = std::make_shared<InputGate>(std::move(channels), senders);
  return spread_ && may_gather ? make_gathering_input(gate, options_.batch_rows) : gate;
}

void JobBuilder::feed(const Post& task, std::shared_ptr<Input> input, std::string state_name) {
  if (task) task->set_input(std::move(input), std::move(state_name));
}

}  // namespace weir
