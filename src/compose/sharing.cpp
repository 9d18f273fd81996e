#include "compose/sharing.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compose/slices.h"
#include "compose/widening.h"
#include "compose/window_starts.h"
#include "plan/column_numbers.h"
#include "plan/references.h"

namespace weir {
namespace {

using Kind = SharedPart::Kind;

PlanPtr placeholder(Schema schema) { return share({ValuesNode{}, {}, std::move(schema)}); }

// A shared scan moves its watermark finely enough for any window but these.
bool needs_a_scan_of_its_own(const PlanPtr& node) {
  return is_a<DeadLettersNode>(*node) ||
         (is_a<WindowAggregateNode>(*node) && node->inputs[0]->updates);
}

}  // namespace

std::set<PlanPtr> worth_sharing(const Plan& plan) {
  const std::vector<PlanPtr> nodes = plan.nodes();
  if (std::ranges::any_of(nodes, needs_a_scan_of_its_own)) return {};
  const std::map<const PlanNode*, WindowStart> starts = find_window_starts(plan);
  std::set<PlanPtr> shared, windowed;
  for (const PlanPtr& node : nodes) {
    const auto among = [](const std::set<PlanPtr>& set) {
      return [&set](const PlanPtr& input) { return set.contains(input); };
    };
    const bool is_after_window = std::ranges::any_of(node->inputs, among(windowed));
    if (is_after_window || window_made_by(*node)) windowed.insert(node);
    if (!std::ranges::all_of(node->inputs, among(shared)) || node->updates) continue;
    if (!std::ranges::all_of(expressions_of(*node),
                             [](const ExprPtr& expr) { return is_deterministic(*expr); }))
      continue;
    const WindowSpec* window = window_made_by(*node);
    const auto* scan = std::get_if<ScanNode>(&node->step);
    if (windowed.contains(node)
            ? starts.contains(node.get()) &&
                  std::ranges::all_of(node->inputs, among(is_after_window ? windowed : shared)) &&
                  (!window || is_after_window == (window->kind == WindowKind::Attached))
        : scan ? scan->table->provider->is_live()
               : is_a<CalcNode, UnionNode, ExpandNode, UnnestNode>(*node)) {
      shared.insert(node);
    }
  }
  // A window's results are few, so a last Calc on them is not worth a hand-over.
  std::set<PlanPtr> read;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (is_a<CalcNode>(**node) && windowed.contains(*node) && !read.contains(*node))
      shared.erase(*node);
    if (shared.contains(*node)) read.insert((*node)->inputs.begin(), (*node)->inputs.end());
  }
  return shared;
}

bool SharedPart::is_stateful() const {
  return kind == Kind::Scan || kind == Kind::Window ||
         (kind == Kind::Step && waits_for_watermark(*node));
}

class Composer::Walk {
 public:
  Walk(Composer& composer, const SharingRequest& request)
      : composer_(composer), request_(request), nodes_(request.plan.nodes()) {}

  Composition run() && {
    if (request_.company == Company::None) return {};
    const std::set<PlanPtr> wanted = worth_sharing(request_.plan);
    for (const PlanPtr& node : nodes_) {
      if (wanted.contains(node)) result_.views[node.get()] = view_of(*node);
    }
    return std::move(result_);
  }

 private:
  PartView view_of(const PlanNode& node) {
    if (is_a<ScanNode>(node)) {
      PlanNode scan = over_all_columns(node, request_.as_written);
      std::get<ScanNode>(scan.step).exact_watermarks |=
          std::ranges::any_of(nodes_, [](const PlanPtr& other) { return makes_sessions(*other); });
      const PartView view = unite(Kind::Scan, std::move(scan), {}, history_of(node));
      result_.states[&node] = view.part;
      return view;
    }
    const PartView& input = result_.views.at(node.inputs[0].get());
    if (const auto* calc = std::get_if<CalcNode>(&node.step))
      return view_of_calc(node, *calc, input);
    const auto* window = std::get_if<WindowAggregateNode>(&node.step);
    if (window && window->window.kind != WindowKind::Attached) return view_of_window(node, input);
    SharedPart step{.history = history_of(node)};
    PlanNode copy = node;
    for (PlanPtr& port : copy.inputs) {
      step.inputs.push_back(result_.views.at(port.get()));
      port = placeholder(port->schema);
    }
    step.node = share(std::move(copy));
    return find_or_add(node, std::move(step));
  }

  PartView view_of_calc(const PlanNode& node, const CalcNode& calc, const PartView& input) {
    if (calc.filter || std::ranges::count(calc.outputs, Expr::Kind::Column, &Expr::kind) <
                           std::ssize(calc.outputs)) {
      return unite(Kind::Calc, over_whole_part(node, input), input.part, {});
    }
    PartView view{input.part};
    for (const ExprPtr& output : calc.outputs)
      view.columns.push_back(input.columns[output->column]);
    return view;
  }

  PartView view_of_window(const PlanNode& node, const PartView& input) {
    SharedPart part{.kind = Kind::Window,
                    .node = share(over_whole_part(node, input)),
                    .history = history_of(node)};
    if (can_be_sliced(node)) {
      PartView states = unite(Kind::Slices, slices_of(*part.node), input.part, {});
      states.columns = slice_columns(states.columns);
      result_.slices[&node] = states.part;
      part.inputs = {std::move(states)};
    } else {
      part.kind = Kind::Step;
      part.inputs = {{input.part, first_columns(part.node->inputs[0]->schema.size())}};
    }
    return find_or_add(node, std::move(part));
  }

  // The same step on all the columns that the part has now, in which they are the same for any
  // query.
  PlanNode over_whole_part(const PlanNode& node, const PartView& input) const {
    PlanNode copy = with_input_columns(node, [&](size_t column) { return input.columns[column]; });
    copy.inputs = {placeholder(part_at(input.part).node->schema)};
    return copy;
  }

  // The columns are the numbers of the wanted items. `input` is 0 for a scan.
  PartView unite(Kind kind, PlanNode wanted, PartId input, const History& history) {
    const Itemized own = itemize(wanted, composer_.signatures_);
    std::vector<PartView> inputs;
    if (input != 0) inputs.push_back({input, first_columns(wanted.inputs[0]->schema.size())});
    const SharedPart* found = find(kind, input, history, [&](const SharedPart& part) {
      const Itemized other = itemize(*part.node, composer_.signatures_);
      if (kind == Kind::Slices &&
          window_made_by(wanted)->size_ms % window_made_by(*part.node)->size_ms != 0)
        return false;
      return other.rows == own.rows && (request_.company == Company::Any ||
                                        std::ranges::is_permutation(other.items, own.items));
    });
    if (!found)
      return {add({0, kind, share(std::move(wanted)), std::move(inputs), history}),
              first_columns(own.items.size())};

    PlanNode wider = *found->node;
    PartView view{found->id, add_items(wider, wanted, composer_.signatures_)};
    if (wider.schema.size() > found->node->schema.size()) {
      wider.inputs = wanted.inputs;
      composer_.changes_[view.part] = {view.part, kind, share(std::move(wider)), std::move(inputs),
                                       found->history};
    }
    result_.parts.insert(view.part);
    return view;
  }

  PartView find_or_add(const PlanNode& node, SharedPart wanted) {
    const auto signature = [&](const SharedPart& part) {
      PlanNode step = *part.node;
      step.inputs.clear();
      return composer_.signatures_.of(step);
    };
    // A window names its input's columns by their numbers there, however many more there are by
    // now.
    const auto has_same_inputs = [&](const SharedPart& part) {
      const WindowSpec* window = window_made_by(node);
      return part.inputs == wanted.inputs ||
             (wanted.kind == Kind::Step && is_a<WindowAggregateNode>(node) &&
              window->kind != WindowKind::Attached);
    };
    const std::string own = signature(wanted);
    const bool is_stateful = wanted.is_stateful();
    const SharedPart* found = find(
        wanted.kind, wanted.inputs[0].part, wanted.history,
        [&](const SharedPart& part) { return has_same_inputs(part) && signature(part) == own; });
    const PartId id = found ? found->id : add(std::move(wanted));
    result_.parts.insert(id);
    if (is_stateful) result_.states[&node] = id;
    return {id, first_columns(node.schema.size())};
  }

  const SharedPart* find(Kind kind, PartId input, const History& history,
                         const std::function<bool(const SharedPart&)>& fits) const {
    for (const SharedParts* parts : {&composer_.running_, &std::as_const(composer_.changes_)}) {
      for (auto next = parts->upper_bound(input); next != parts->end(); ++next) {
        const auto& [id, known] = *next;
        if (known.kind != kind || (input != 0 && known.inputs[0].part != input)) continue;
        const bool is_running = composer_.running_.contains(id);
        const bool has_past = is_running
                                  ? request_.is_new || !known.is_stateful() || history.part == id
                                  : known.history == history;
        if (!has_past || (is_running && !(request_.can_join && request_.can_join(id)))) continue;
        if (fits(part_at(id))) return &part_at(id);
      }
    }
    return nullptr;
  }

  PartId add(SharedPart part) {
    const PartId id = part.id = composer_.next_id_++;
    composer_.changes_[id] = std::move(part);
    result_.parts.insert(id);
    return id;
  }

  const SharedPart& part_at(PartId id) const {
    const auto changed = composer_.changes_.find(id);
    return changed != composer_.changes_.end() ? changed->second : composer_.running_.at(id);
  }

  History history_of(const PlanNode& node) const {
    const auto found = request_.histories.find(&node);
    return found == request_.histories.end() ? History() : found->second;
  }

  Composer& composer_;
  const SharingRequest& request_;
  std::vector<PlanPtr> nodes_;
  Composition result_;
};

Composition Composer::add(const SharingRequest& request) { return Walk(*this, request).run(); }

}  // namespace weir
