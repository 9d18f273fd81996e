#include "engine/node/segment.h"

#include <algorithm>

#include <fmt/core.h>

#include "connectors/stream/stream.h"
#include "plan/references.h"

namespace weir {
namespace {

JobOptions& tied(Segment::Blueprint& blueprint, OutputKeeper& keeper) {
  if (blueprint.options.mode == JobOptions::Mode::Run) blueprint.seams.keeper = &keeper;
  blueprint.options.seams = &blueprint.seams;
  return blueprint.options;
}

}  // namespace

Segment::Segment(const Site& site, Blueprint blueprint)
    : site_(site),
      blueprint_(std::move(blueprint)),
      crew_(site.keeper),
      job_(tied(blueprint_, *this)),
      chains_(
          site.folder,
          blueprint_.layer_owner.empty() ? fmt::format("part-{}", id()) : blueprint_.layer_owner,
          blueprint_.layers),
      busy_since_ns_(site.keeper.scheduler().clock().steady_ns()) {
  control().set_keeper(site.keeper);
}

uint64_t Segment::lineage_of(const std::string& name) const {
  return lineage(site_.folder.id(), blueprint_.lineage_owner, name);
}

void Segment::add_committer(std::string name, std::unique_ptr<Committer> committer) {
  outputs_.push_back({std::move(name), std::move(committer)});
}

std::vector<std::string> Segment::output_names() const {
  std::vector<std::string> names(outputs_.size());
  std::ranges::transform(outputs_, names.begin(), &Output::name);
  return names;
}

template <typename Errand>
auto Segment::start_errand(Errand errand) {
  return site_.errands.start([this, errand = std::move(errand)] {
    const Crew::Scope scope(&crew_);
    return errand();
  });
}

template <typename T>
std::optional<T> Segment::finish(std::optional<Pending<T>>& errand) {
  if (!errand || !errand->ready()) return std::nullopt;
  try {
    return std::exchange(errand, std::nullopt)->take();
  } catch (...) {
    has_failed_in_errand_ |= !failure();
    control().fail(std::current_exception());
    return std::nullopt;
  }
}

void Segment::open(Snapshot state, int64_t from) {
  phase_ = Phase::Opening;
  opening_ = start_errand([this, state = std::make_shared<Snapshot>(std::move(state)), from] {
    build(std::move(*state), from);
    return true;
  });
}

void Segment::build(Snapshot state, int64_t from) {
  blueprint_.options.restore = &state;
  job_.open(blueprint_.plan, site_.keeper.scheduler(), blueprint_.environment, blueprint_.options);
  for (const Output& output : outputs_) {
    const auto image = state.find(output.name);
    if (image == state.end()) {
      output.committer->recover(nullptr);
      continue;
    }
    const Committer::Saved saved{lineage_of(output.name), from, image->second};
    output.committer->recover(&saved);
  }
}

void Segment::release() {
  phase_ = Phase::Running;
  was_released_ = true;
  control().release();
}

void Segment::abort() {
  phase_ = Phase::Leaving;
  for (const auto& [node, tap] : seams().inlets) tap->close();
  control().abort();
}

bool Segment::has_lagged() const {
  return std::ranges::any_of(seams().inlets,
                             [](const auto& inlet) { return inlet.second->has_overflowed(); });
}

void Segment::tend() {
  if (finish(opening_) && phase_ == Phase::Opening) phase_ = Phase::Open;
  if (std::optional<Stored> stored = finish(writing_)) {
    files_ = Manifest{.states = stored->written.states}.files();
    stored_ = std::move(stored);
    epoch_ = 0;
  }
  finish(committing_);
  if (opening_ || writing_ || committing_) return;
  if (phase_ == Phase::Leaving && (!was_released_ || control().tasks_finished())) crew_.disband();
  if (is_running() && epoch_ != 0) start_writing();
}

void Segment::begin_checkpoint(int64_t epoch, Then then) {
  const bool is_last = then == Then::Stop;
  epoch_ = epoch;
  hands_over_ = then == Then::HandOver;
  busy_since_ns_ = site_.keeper.scheduler().clock().steady_ns();
  for (const auto& [node, tap] : seams().inlets) tap->expect_barrier(epoch, is_last);
  is_last ? control().stop() : control().request_barrier(epoch);
}

void Segment::start_writing() {
  // Read first, so that a task cannot end between a failed try and the choice to give up.
  const bool has_ended = control().tasks_finished();
  std::optional<RunControl::Frozen> frozen = control().take_frozen();
  if (!frozen) {
    if (has_ended) control().fail(std::make_exception_ptr(RunError("its output was closed")));
    return;
  }
  // A checkpoint knows every sink, whether or not that has prepared anything.
  for (const Output& output : outputs_)
    frozen->states.push_back({output.name, [](StateWriter&) {}, true});
  writing_ = start_errand(
      [this, epoch = epoch_, frozen = std::make_shared<RunControl::Frozen>(std::move(*frozen))] {
        Stored stored{epoch, chains_.write(std::move(frozen->states), epoch), {}, frozen->is_final};
        if (seams().spread) return stored;
        for (const auto& [owner, name] : seams().state_names) {
          const auto* sink = std::get_if<SinkNode>(&owner.first->step);
          if (!hands_over_ && !is_a<ScanNode>(*owner.first) &&
              !(sink && sink->table && !stream_of(*sink->table).empty()))
            continue;
          const auto state = std::ranges::find(stored.written.states, name, &Manifest::State::name);
          if (state != stored.written.states.end())
            stored.images[name] = site_.folder.load("node", epoch, *state);
        }
        return stored;
      });
}

void Segment::commit(const Manifest& manifest, std::vector<std::function<void()>> after_commit) {
  if (outputs_.empty() && after_commit.empty()) return;
  committing_ = start_errand([this, manifest, actions = std::move(after_commit)] {
    for (const Output& output : outputs_) {
      const auto state = std::ranges::find(manifest.states, output.name, &Manifest::State::name);
      output.committer->commit(manifest.id.number,
                               site_.folder.load("node", manifest.id.number, *state));
    }
    for (const std::function<void()>& action : actions) action();
    return true;
  });
}

}  // namespace weir
