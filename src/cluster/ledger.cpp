#include "cluster/ledger.h"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "engine/node/inheritance.h"

namespace weir {

Ledger::Ledger(const MemberSite& site, Runnable& bell, const RunRecord& record, Warner warn,
               uint64_t run_id)
    : site_(site),
      key_(record.key()),
      origin_(record.checkpoint),
      draft_(site, record.charter.spec, record.charter.components),
      store_(site.store, record.serial),
      environment_(site.settings.environment) {
  // With no task and no keeper it would count as finished, and committers would wait for nothing.
  control_.set_keeper(bell);
  environment_.warn = std::move(warn);
  environment_.run_id = run_id;
  environment_.generation = record.generation;
  store_.prepare();
  if (!origin_) return;
  latest_ = store_.read(*origin_);
  kept_.emplace_back(latest_.manifest.files()).push_back(QueryStore::file_of(*origin_));
}

void Ledger::recover() {
  const PreparedQuery& query = *draft_.query;
  const Snapshot saved =
      origin_ ? inherit_state(query, store_.load(latest_.manifest.states), [](const auto&) {})
              : Snapshot();
  for (const PlanPtr& node : query.plan.sinks) {
    const auto& table = std::get<SinkNode>(node->step).table;
    if (!table) continue;
    const std::string& name = query.state_name(node.get());
    const uint64_t line = lineage(site_.store.id, fmt::format("query-{}", key_.serial), name);
    std::unique_ptr<Committer> committer = connector_of(*table).open_committer(
        {table->definition, environment_, site_.scheduler.clock(), meter_, control_, line});
    if (!committer) continue;
    const auto image = saved.find(name);
    if (image == saved.end()) {
      committer->recover(nullptr);
    } else {
      const StateImage none;
      const Committer::Saved prepared{
          line, origin_->number, origin_->is_published ? none : image->second, origin_->generation};
      committer->recover(&prepared);
    }
    outputs_.push_back({name, std::move(committer)});
  }
}

void Ledger::join(const std::vector<Borrowing>& borrowings, const std::map<size_t, Loan>& loans) {
  for (const auto& [index, loan] : loans) {
    const QueryStore lender(site_.store, borrowings[index].lender.serial);
    for (const auto& [stream, state] : loan.states) {
      const PlanPtr step = draft_.step_of(stream);
      if (step->inputs.empty()) note_joining(latest_.joining, *step, lender.load(state));
    }
  }
}

std::map<size_t, Seams::WindowGate> Ledger::gates(const std::vector<Borrowing>& borrowings) const {
  const auto is_borrowed = [&](const PlanNode* step) {
    return draft_.streams.contains(step) &&
           std::ranges::count(borrowings, draft_.streams.at(step), &Borrowing::stream) > 0;
  };
  std::map<size_t, Seams::WindowGate> gates;
  for (const auto& [step, gate] : window_gates(*draft_.query, latest_.joining, is_borrowed))
    gates[draft_.index_of(step)] = gate;
  return gates;
}

Manifest::State& Ledger::state_named(const std::string& name) {
  std::vector<Manifest::State>& states = latest_.manifest.states;
  const auto state = std::ranges::find(states, name, &Manifest::State::name);
  return state != states.end() ? *state : states.emplace_back(Manifest::State{name});
}

CheckpointRef Ledger::write(const Collected& collected, const std::vector<Borrowing>& borrowings) {
  latest_.manifest = {
      .id = {site_.store.id, collected.number}, .time = collected.time, .moment = collected.moment};
  for (const auto& [slot, states] : collected.slots) {
    for (const Manifest::State& state : states)
      std::ranges::copy(state.instances, std::back_inserter(state_named(state.name).instances));
  }
  for (const auto& [index, loan] : collected.loans) adopt(borrowings[index], loan);
  for (const Output& output : outputs_) introduce(output);
  const CheckpointRef place{
      key_.generation,
      collected.number,
      collected.time,
      static_cast<int64_t>(latest_.manifest.bytes()),
      0,
      false,
      gates(borrowings).empty() ? kNoWatermark : latest_.joining.highest_time};
  store_.write(place, latest_);
  kept_.emplace_back(latest_.manifest.files()).push_back(QueryStore::file_of(place));
  return place;
}

// With a copy of the lender's states, its checkpoint stands by itself.
void Ledger::adopt(const Borrowing& borrowing, const Loan& loan) {
  const QueryStore lender(site_.store, borrowing.lender.serial);
  for (const auto& [stream, lent] : loan.states) {
    Manifest::State& state = state_named(draft_.query->state_name(draft_.step_of(stream).get()));
    state.instances = lent.instances;
    for (std::vector<LayerRef>& layers : state.instances) {
      for (LayerRef& layer : layers) {
        if (layer.file.empty()) continue;
        const std::string copy = QueryStore::layer_owner(
            key_.generation, fmt::format("copy-{}-{}", loan.borrowing, layer.file));
        if (kept_.empty() || std::ranges::count(kept_.back(), copy) == 0)
          store_.copy_layer(lender, layer.file, copy);
        layer.file = copy;
      }
    }
  }
}

void Ledger::introduce(const Output& output) {
  std::vector<std::vector<LayerRef>>& instances = state_named(output.name).instances;
  std::erase_if(instances, [](const auto& layers) { return layers.back().index_bytes == 0; });
  if (instances.empty()) return;
  const FrozenState heading = [&](StateWriter& out) { output.committer->introduce(out); };
  LayerChains chains(store_.folder(), QueryStore::layer_owner(key_.generation, "sink"), {});
  instances.insert(instances.begin(),
                   chains.write({{output.name, heading, true}}, latest_.manifest.id.number)
                       .states[0]
                       .instances[0]);
}

void Ledger::publish(bool is_last) {
  const bool tidies = key_.generation > 1 && (std::has_single_bit(++commits_) || is_last);
  for (const Output& output : outputs_) {
    output.committer->commit(latest_.manifest.id.number, store_.load(state_named(output.name)));
    if (tidies) output.committer->tidy();
  }
}

std::map<std::string, Manifest::State> Ledger::lend(const Grant& grant) {
  const PreparedQuery& query = *draft_.query;
  const std::vector<Manifest::State>& all = latest_.manifest.states;
  std::map<std::string, Manifest::State> states;
  for (const PlanPtr& step : upstream_of(draft_.step_of(grant.stream))) {
    if (!query.state_names.contains({step.get(), 0})) continue;
    const auto state = std::ranges::find(all, query.state_name(step.get()), &Manifest::State::name);
    if (state != all.end()) states[draft_.streams.at(step.get())] = *state;
  }
  lent_[{grant.borrower, grant.borrowing}] = kept_.back();
  return states;
}

// No slot of this generation is writing just now.
void Ledger::prune(const std::vector<Grant>& grants) {
  constexpr size_t kKept = 2;
  if (kept_.size() > kKept) kept_.pop_front();
  std::erase_if(lent_, [&](const auto& entry) {
    return std::ranges::none_of(grants, [&](const Grant& grant) {
      return entry.first == std::pair(grant.borrower, grant.borrowing);
    });
  });
  std::set<std::string> files;
  for (const std::vector<std::string>& some : kept_) files.insert(some.begin(), some.end());
  for (const auto& [borrower, some] : lent_) files.insert(some.begin(), some.end());
  store_.prune(key_.generation, files);
}

}  // namespace weir
