#include "engine/state_match.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.h"
#include "connectors/app/endpoint.h"
#include "engine/state_fit.h"
#include "engine/state_identity.h"
#include "operators/element/instances.h"
#include "plan/app_parts.h"
#include "plan/describe.h"
#include "plan/references.h"
#include "runtime/split_set.h"

namespace weir {
namespace {

struct Saved {
  std::string name;
  StateIdentity identity;
  StateImage image;
  bool is_empty = false;
};

struct Wanted : PlannedState {
  std::vector<const Saved*> offers;  // What served its sinks before.
  const Saved* saved = nullptr;
  // Behind a LIMIT that is full. It was stored as empty, and will never get a row.
  bool is_cut_off = false;

  bool feeds(const std::string& sink) const { return identity.sinks.contains(sink); }
  bool is_sink() const { return is_a<SinkNode>(*node); }
};

// Saved state that some query will be without.
struct Loss {
  const Saved* saved;
  const Wanted* successor;  // May be null.
  std::string reason;
};

std::string in_words(const Wanted& state) {
  const auto* part = std::get_if<ElementNode>(&state.node->step);
  return part ? "the " + member_in_words(*part->graph, state.member) : step_in_words(*state.node);
}

// A name does not say what a user's struct holds. Only restoring it tells whether that has changed.
bool struct_fits(const Wanted& state) {
  const auto* part = std::get_if<ElementNode>(&state.node->step);
  if (!part || state.saved->is_empty) return true;
  try {
    if (part->graph->nodes[state.member].kind == detail::GraphNode::Kind::Element) {
      const ElementSpec spec(*part->graph, state.member);
      Instances(spec).restore(state.saved->image, 0, 1, 0);
    } else {
      const Endpoint restored(part->graph, state.member, &state.saved->image, {});
    }
  } catch (const SqlError&) {
    return false;
  }
  return true;
}

class Matcher {
 public:
  Matcher(const Plan& plan, Snapshot snapshot, std::span<const std::string> dropped) : plan_(plan) {
    for (PlannedState& state : identify_states(plan)) {
      for (const auto& [sink, ways] : state.identity.sinks) sinks_.insert(sink);
      wanted_.push_back({std::move(state)});
    }
    for (auto& [name, image] : snapshot) {
      std::optional<StateIdentity> identity = StateIdentity::parse(name);
      if (!identity) {
        throw SqlError({}, "the checkpoint holds state of a kind that this release does not know",
                       "use the release of Weir that wrote it, or a later one");
      }
      const bool is_empty = image.empty();
      saved_.push_back({name, std::move(*identity), std::move(image), is_empty});
    }
    for (const std::string& sink : sinks_) offer_within(sink);
    for (Wanted& state : wanted_) {
      choose(state);
      const bool may_drop =
          state.saved && std::ranges::count(dropped, state_label(state.saved->name)) > 0;
      if (may_drop && !struct_fits(state)) state.saved = nullptr;
    }
    settle_empty_states();
    for (const Saved& saved : saved_) find_loss(saved);
    while (std::ranges::any_of(wanted_, [&](Wanted& state) { return part_ways(state); })) {
    }
  }

  void refuse_losses(std::span<const std::string> dropped) const;
  void tell(std::span<const std::string> dropped,
            const std::function<void(const std::string&)>& notify) const;

  Snapshot images() const {
    Snapshot images;
    for (const Wanted& state : wanted_) {
      images[state.name] = state.saved ? state.saved->image : StateImage{};
    }
    return images;
  }

  std::map<std::string, std::string> names() const {
    std::map<std::string, std::string> names;
    for (const Wanted& state : wanted_) {
      if (state.saved) names[state.name] = state.saved->name;
    }
    return names;
  }

 private:
  // Among the states of one sink, those with an unedited input find each other first. An edited
  // one takes what is left if there is no doubt, and several may if they were one before.
  void offer_within(const std::string& sink) {
    std::map<const Saved*, uint64_t> ways_left;
    for (const Saved& saved : saved_) {
      const auto ways = saved.identity.sinks.find(sink);
      if (ways != saved.identity.sinks.end()) ways_left[&saved] = ways->second;
    }
    std::vector<Wanted*> edited;
    for (Wanted& state : wanted_) {
      if (!state.feeds(sink)) continue;
      const auto same = std::ranges::find_if(ways_left, [&](const auto& entry) {
        const StateIdentity& saved = entry.first->identity;
        return entry.second > 0 && saved.input == state.identity.input &&
               fits(saved, state.identity);
      });
      if (same == ways_left.end()) {
        edited.push_back(&state);
        continue;
      }
      same->second -= std::min(same->second, state.identity.sinks.at(sink));
      state.offers.push_back(same->first);
    }
    for (const auto& [saved, left] : ways_left) {
      std::vector<Wanted*> heirs;
      uint64_t ways = 0;
      for (Wanted* state : edited) {
        if (left == 0 || !fits(saved->identity, state->identity)) continue;
        heirs.push_back(state);
        ways += state->identity.sinks.at(sink);
      }
      const auto has_rival = [&](const Wanted* heir) {
        return std::ranges::any_of(ways_left, [&](const auto& rival) {
          return rival.first != saved && rival.second > 0 &&
                 fits(rival.first->identity, heir->identity);
        });
      };
      if ((heirs.size() > 1 && ways > left) || std::ranges::any_of(heirs, has_rival)) continue;
      for (Wanted* heir : heirs) heir->offers.push_back(saved);
    }
  }

  // Where an edit has merged two states, the query that was not edited keeps its own.
  static void choose(Wanted& state) {
    if (state.offers.empty()) return;
    state.saved = std::ranges::min(state.offers, {}, [&](const Saved* saved) {
      return std::pair(saved->is_empty, saved->identity.input != state.identity.input);
    });
  }

  void settle_empty_states() {
    std::map<const PlanNode*, std::vector<Wanted*>> states;
    for (Wanted& state : wanted_) states[state.node].push_back(&state);
    std::set<const PlanNode*> heard;  // By some sink, other than through a LIMIT that is kept.
    const std::vector<PlanPtr> nodes = plan_.nodes();
    for (size_t i = nodes.size(); i-- > 0;) {
      const PlanNode& node = *nodes[i];
      const bool is_heard = is_a<SinkNode>(node) || heard.contains(&node);
      for (Wanted* state : states[&node]) {
        if (!state->saved || !state->saved->is_empty) continue;
        state->saved = nullptr;
        state->is_cut_off = !is_heard;
      }
      if (!is_heard || (is_a<LimitNode>(node) && states[&node][0]->saved)) continue;
      for (const PlanPtr& input : node.inputs) heard.insert(input.get());
    }
  }

  void find_loss(const Saved& saved) {
    // A clock only needs to be kept from running backwards for the states after it.
    if (saved.is_empty || saved.identity.kind == StateIdentity::kClock) return;
    const auto takes = [&](const Wanted& state) { return state.saved == &saved; };
    for (const auto& [sink, ways] : saved.identity.sinks) {
      const auto keeps = [&](const Wanted& state) { return takes(state) && state.feeds(sink); };
      if (sinks_.contains(sink) && std::ranges::none_of(wanted_, keeps)) {
        return losses_.push_back(explain_loss(saved, sink));
      }
    }
    if (std::ranges::none_of(wanted_, takes))
      losses_.push_back({&saved, nullptr, "nothing in the script takes it"});
  }

  // Blames the step that is most like the one that saved the state.
  Loss explain_loss(const Saved& saved, const std::string& sink) const {
    Loss loss{&saved, nullptr,
              fmt::format("the query for {} no longer uses it",
                          sink.empty() ? "the SELECT" : quote(sink))};
    size_t least = SIZE_MAX;
    for (const Wanted& state : wanted_) {
      if (std::ranges::count(state.offers, &saved) > 0 && state.saved != &saved) {
        return {&saved, &state, "the edit makes it one with a step that has another history"};
      }
      if (!state.feeds(sink) || state.saved) continue;
      const bool is_same_kind = state.identity.kind == saved.identity.kind;
      if (!is_same_kind && !(is_operator(state.identity) && is_operator(saved.identity))) continue;
      const std::vector<std::string> changes = differences(saved.identity, state.identity);
      const size_t distance = is_same_kind ? changes.size() : SIZE_MAX - 1;
      if (distance >= least) continue;
      least = distance;
      loss = {&saved, &state,
              changes.empty() ? "it cannot be told from another step like it; edit one at a time"
                              : changes[0]};
    }
    return loss;
  }

  static bool is_operator(const StateIdentity& state) {
    return state.kind != StateIdentity::kSource && state.kind != StateIdentity::kSink &&
           state.kind != StateIdentity::kResult && state.kind != StateIdentity::kClock;
  }

  // A retraction must find the row that it takes back, so a state and its producers are kept only
  // together. Returns whether that cost any.
  bool part_ways(Wanted& state) {
    if (state.is_cut_off || (state.is_sink() && !state.saved)) return false;
    std::map<std::string, uint64_t> producers;
    for (const auto& [index, ways] : state.producers) {
      Wanted& producer = wanted_[index];
      if (!producer.saved) {
        if (!state.saved) continue;
        return lose(state, fmt::format("it takes updates from {}, which starts afresh",
                                       in_words(producer)));
      }
      if (!state.saved) {
        return lose(producer,
                    fmt::format("it would take back rows that {} has never had", in_words(state)));
      }
      producers[state_label(producer.saved->name)] += ways;
    }
    if (!state.saved) return false;
    const StateIdentity& saved = state.saved->identity;
    if (producers != saved.producers) {
      return lose(state, "it takes updates from other steps than before, or by other ways");
    }
    if (!std::ranges::includes(saved.changelogs, state.identity.changelogs)) {
      return lose(state, "it would take back other rows than a changelog table has been given");
    }
    return gets_rows_after_end(state) &&
           lose(state, "its input had ended, so it can take no rows from a new source");
  }

  bool gets_rows_after_end(const Wanted& state) const {
    if (!heeds_end_of_input(*state.node)) return false;
    return std::ranges::any_of(state.node->inputs, [&](const PlanPtr& input) {
      const std::vector<PlanPtr> upstream = Plan{{input}}.nodes();
      bool has_new_source = false;
      std::vector<const Saved*> old_sources;
      for (const Wanted& source : wanted_) {
        if (source.identity.kind != StateIdentity::kSource) continue;
        if (std::ranges::count(upstream, source.node, &PlanPtr::get) == 0) continue;
        has_new_source |= !source.saved;
        if (source.saved) old_sources.push_back(source.saved);
      }
      for (const Loss& loss : losses_) {
        const StateIdentity& lost = loss.saved->identity;
        const auto is_fed = [&](const auto& sink) { return state.feeds(sink.first); };
        if (lost.kind == StateIdentity::kSource && std::ranges::any_of(lost.sinks, is_fed)) {
          old_sources.push_back(loss.saved);
        }
      }
      return has_new_source && !old_sources.empty() &&
             std::ranges::all_of(old_sources, SplitSet::had_ended, &Saved::image);
    });
  }

  bool lose(Wanted& state, std::string reason) {
    losses_.push_back({std::exchange(state.saved, nullptr), &state, std::move(reason)});
    return true;
  }

  const Plan& plan_;
  std::set<std::string> sinks_;
  std::vector<Wanted> wanted_;
  std::vector<Saved> saved_;
  std::vector<Loss> losses_;
};

void Matcher::refuse_losses(std::span<const std::string> dropped) const {
  std::vector<const Loss*> open;
  std::vector<std::string> labels(dropped.begin(), dropped.end());
  for (const Loss& loss : losses_) {
    std::string label = state_label(loss.saved->name);
    if (std::ranges::count(labels, label) > 0) continue;
    labels.push_back(std::move(label));
    open.push_back(&loss);
  }
  if (open.empty()) return;
  std::ranges::stable_partition(open, [](const Loss* loss) { return loss->successor != nullptr; });

  std::string flags;
  std::vector<std::string> states;
  std::set<std::string_view> cautions;
  for (const Loss* loss : open) {
    flags += " --drop-state " + state_label(loss->saved->name);
    states.push_back("the " + describe_state(loss->saved->name));
    cautions.insert(caution_on_dropping(loss->saved->identity));
  }
  std::string hint =
      fmt::format("undo the edit, or add{} to go on without {}", flags, fmt::join(states, "; "));
  for (const std::string_view caution : cautions) hint += caution;
  const Loss& first = *open[0];
  if (!first.successor) {
    throw SqlError(
        {}, fmt::format("the saved state of {} would be lost: {}", states[0], first.reason), hint);
  }
  throw SqlError(
      first.successor->node->span,
      fmt::format("{} cannot keep its saved state: {}", in_words(*first.successor), first.reason),
      hint);
}

void Matcher::tell(std::span<const std::string> dropped,
                   const std::function<void(const std::string&)>& notify) const {
  std::set<std::string> old_sinks;
  for (const Saved& saved : saved_) {
    for (const auto& [sink, ways] : saved.identity.sinks) old_sinks.insert(sink);
    const std::string label = state_label(saved.name);
    if (std::ranges::count(dropped, label) == 0) continue;
    const bool is_lost = std::ranges::count(losses_, &saved, &Loss::saved) > 0;
    const bool is_taken = std::ranges::count(wanted_, &saved, &Wanted::saved) > 0;
    if (is_taken) {
      notify(fmt::format("{} is kept {} it still fits", label, is_lost ? "only where" : "because"));
    } else if (is_lost) {
      notify(fmt::format("dropped the saved state of the {}", describe_state(saved.name)));
    }
  }
  for (const std::string& label : dropped) {
    const auto has_label = [&](const Saved& saved) { return state_label(saved.name) == label; };
    if (std::ranges::none_of(saved_, has_label)) notify("no saved state is called " + quote(label));
  }
  if (saved_.empty()) return;
  for (const Wanted& state : wanted_) {
    const bool is_source = state.identity.kind == StateIdentity::kSource;
    for (const auto& [sink, ways] : state.identity.sinks) {
      if (!state.saved || !is_source || old_sinks.contains(sink)) continue;
      notify(fmt::format("the query for {} is new, and joins {} at its saved position", quote(sink),
                         in_words(state)));
    }
    if (state.saved || state.is_cut_off || !(is_source || is_operator(state.identity))) continue;
    notify(fmt::format("{} has no saved state, and starts afresh", in_words(state)));
  }
}

}  // namespace

Snapshot match_state(const Plan& plan, Snapshot saved, std::span<const std::string> dropped,
                     const std::function<void(const std::string&)>& notify) {
  const Matcher matcher(plan, std::move(saved), dropped);
  matcher.refuse_losses(dropped);
  matcher.tell(dropped, notify);
  return matcher.images();
}

std::map<std::string, std::string> match_names(
    const Plan& plan, Snapshot saved, std::span<const std::string> dropped,
    const std::function<void(const std::string&)>& notify) {
  const Matcher matcher(plan, std::move(saved), dropped);
  matcher.refuse_losses(dropped);
  matcher.tell(dropped, notify);
  return matcher.names();
}

}  // namespace weir
