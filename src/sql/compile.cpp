#include "sql/compile.h"

#include <algorithm>
#include <unordered_set>

#include <fmt/core.h>

#include "base/source_place.h"
#include "base/text.h"
#include "plan/app_parts.h"
#include "plan/normalize_changes.h"
#include "plan/optimize.h"
#include "sql/bind/dead_letters.h"
#include "sql/bind/query_binder.h"
#include "sql/bind/sinks.h"
#include "sql/check_plan.h"
#include "sql/listings.h"
#include "sql/parse/parser.h"
#include "sql/refusal.h"
#include "weir/detail/graph.h"

namespace weir {
namespace {

// What will run as one graph.
class SinkGroup {
 public:
  bool empty() const { return targets_.empty(); }

  void add(const SinkNode& sink, PlanPtr rows, const Span& span) {
    const size_t index = sink.table ? find(*sink.table) : targets_.size();
    if (index == targets_.size()) targets_.push_back({sink, {}, span});
    Target& target = targets_[index];
    if (target.sink.drops_null_rows != sink.drops_null_rows ||
        target.sink.materialize != sink.materialize) {
      throw unsupported(span, "writing a table under different settings in one job",
                        "move each SET before the first INSERT");
    }
    target.inputs.push_back(std::move(rows));
  }

  Plan plan() const {
    Plan plan;
    for (const auto& [sink, inputs, span] : targets_) {
      plan.sinks.push_back(sink.table ? make_table_sink(sink, inputs, span)
                                      : share({sink, inputs, inputs[0]->schema, span}));
    }
    return plan;
  }

 private:
  struct Target {
    SinkNode sink;
    std::vector<PlanPtr> inputs;
    Span span;
  };

  size_t find(const Table& table) const {
    const auto is_it = [&](const Target& target) { return target.sink.table.get() == &table; };
    return std::ranges::find_if(targets_, is_it) - targets_.begin();
  }

  std::vector<Target> targets_;
};

class ScriptCompiler {
 public:
  ScriptCompiler(Catalog& catalog, Settings& settings) : catalog_(catalog), settings_(settings) {}

  void run_script(const std::shared_ptr<const Script>& script) {
    for (const ast::Statement& statement : parse_script(script)) {
      std::visit([&](const auto& form) { run(form); }, statement);
    }
  }

  void run_app_scripts() {
    if (!catalog_.app()) return;
    for (const auto& [text, place] : catalog_.app()->graph().scripts)
      run_script(script_at(place, text));
  }

  void add_app_ends() {
    const std::vector<size_t> ends =
        catalog_.app() ? catalog_.app()->ends() : std::vector<size_t>();
    if (ends.empty()) return;
    const bool joins_select = pending_.empty() && !last_select_.empty();
    if (pending_.empty()) pending_position_ = result_.jobs.size();
    const AppGraph& app = *catalog_.app();
    for (const size_t end : ends) {
      Environment environment(settings_, catalog_.functions());
      const size_t last = app.part(end).members.back();
      const PlanPtr part = QueryBinder(catalog_, settings_, environment).bind_part(end);
      (joins_select ? last_select_ : pending_)
          .add(sink_for(catalog_.blackhole(app.graph().nodes[last].name)),
               share({OutletNode{last}, {part}}), {});
    }
    if (joins_select) result_.jobs[last_select_position_] = make_job(last_select_);
  }

  CompiledScript finish() {
    flush_inserts();
    if (!ignored_settings_.empty()) {
      result_.notices.push_back(
          fmt::format("{} no effect in Weir: {}",
                      ignored_settings_.size() == 1 ? "this setting has" : "these settings have",
                      list_of(ignored_settings_, "and")));
    }
    if (ignores_checkpoint_setting_) {
      result_.notices.emplace_back(
          "checkpoints are kept with --state DIR, and --from-savepoint DIR starts from a copy");
    }
    result_.checkpoint_interval_ms = settings_.checkpoint_interval_ms();
    return std::move(result_);
  }

 private:
  template <typename Query>
  Relation bind_query(const Query& query) {
    Environment environment(settings_, catalog_.functions());
    Relation relation = QueryBinder(catalog_, settings_, environment).bind(query);
    for (const std::string& hint : environment.ignored_hints)
      note_ignored("the hint " + quote(hint));
    return relation;
  }

  void run(const ast::CreateTable& table) {
    const bool is_new = catalog_.can_create(table.name, table.is_temporary, table.if_not_exists);
    Environment environment(settings_, catalog_.functions());
    if (!table.query) {
      if (is_new) catalog_.add_table(table, environment);
      return;
    }
    if (table.is_temporary) {
      throw unsupported(table.name.span, "CREATE TEMPORARY TABLE AS", "leave out TEMPORARY");
    }
    if (is_new && catalog_.find(table.name.text)) {
      throw SqlError(table.name.span,
                     fmt::format("a temporary {} would hide this table", quote(table.name.text)),
                     "choose another name, or DROP it first");
    }
    const TableFromQuery derived = table_from_query(table, bind_query(*table.query));
    if (is_new) catalog_.add_table(derived.table, environment);
    run(ast::Inserts{{derived.insert}});
  }

  void run(const ast::CreateView& view) {
    if (!catalog_.can_create(view.name, view.is_temporary, view.if_not_exists)) return;
    // Its query is bound anew at later uses, when the name would mean the view itself.
    if (view.is_temporary) catalog_.hide(view.name.text);
    catalog_.add_view(view, bind_query(view));
  }

  void run(const ast::Drop& drop) { catalog_.drop(drop); }

  void run(const ast::Set& set) {
    if (settings_.set(set.setting)) return catalog_.forget_bindings();
    note_ignored(quote(set.setting.key));
    ignores_checkpoint_setting_ |= is_about_checkpoints(set.setting.key);
  }

  void note_ignored(const std::string& name) {
    if (std::ranges::count(ignored_settings_, name) == 0) ignored_settings_.push_back(name);
  }

  void run(const ast::Reset& reset) {
    if (reset.key) {
      settings_.reset(*reset.key);
    } else {
      settings_ = {};
    }
    catalog_.forget_bindings();
  }

  void run(const ast::QueryStatement& statement) {
    const Relation rows = bind_query(*statement.query);
    const SinkGroup group = result_of(rows, statement.query->span);
    if (!statement.explain) {
      last_select_ = group;
      last_select_position_ = result_.jobs.size();
    }
    result_.jobs.push_back(make_job(group, statement.explain));
  }

  void run(const ast::Show& show) {
    Listing listing = bind_listing(show, catalog_, settings_);
    CompiledScript::Job& job =
        result_.jobs.emplace_back(make_job(result_of(listing.rows, show.span)));
    job.is_listing = true;
    job.text = std::move(listing.text);
  }

  void run(const ast::Inserts& statement) {
    if (!statement.explain && !settings_.inserts_wait()) {
      add_inserts(statement, pending_);
      pending_position_ = result_.jobs.size();
      return;
    }
    if (!statement.explain) flush_inserts();
    SinkGroup group;
    add_inserts(statement, group);
    result_.jobs.push_back(make_job(std::move(group), statement.explain));
  }

  void add_inserts(const ast::Inserts& statement, SinkGroup& group) {
    for (const ast::Insert& insert : statement.inserts) {
      Catalog::TableEntry& entry = catalog_.table(insert.target.name);
      const std::shared_ptr<const Table> table = catalog_.write(entry, insert.target);
      const Relation rows = bind_query(*insert.query);
      group.add(
          sink_for(table),
          bind_inserted_rows(insert, rows, entry.definition, table->definition, {settings_.zone()}),
          insert.target.name.span);
    }
  }

  SinkNode sink_for(std::shared_ptr<const Table> table) const {
    return {std::move(table), settings_.drops_null_rows(), settings_.materialize(),
            settings_.state_ttl_ms()};
  }

  SinkGroup result_of(const Relation& rows, const Span& span) const {
    SinkGroup group;
    group.add({}, bind_result(rows, {settings_.zone()}, span), span);
    return group;
  }

  void add_dead_letters(SinkGroup& group) {
    PlanPtr letters;
    std::unordered_set<std::string> added;
    for (const PlanPtr& node : group.plan().nodes()) {
      const auto* scan = std::get_if<ScanNode>(&node->step);
      if (!scan || scan->dead_letter_table.empty()) continue;
      if (!added.insert(scan->dead_letter_table).second) continue;
      const ast::Name name{scan->dead_letter_table, node->span};
      Catalog::TableEntry& entry = catalog_.table(name);
      const std::shared_ptr<const Table> table = catalog_.write(entry, {name});
      const Span& span = entry.definition.name.span;
      if (!letters) letters = make_dead_letters(span);
      group.add(sink_for(table),
                bind_dead_letters(letters, entry.definition, table->definition, {settings_.zone()}),
                span);
    }
  }

  CompiledScript::Job make_job(SinkGroup group, bool explain_only = false) {
    add_dead_letters(group);
    Plan bound = group.plan();
    check_scans(bound);
    bound = normalize_changes(bound, settings_.state_ttl_ms());
    Plan plan = optimize(bound);
    check_parts(plan);
    return {.plan = std::move(plan), .explain_only = explain_only, .as_written = bound};
  }

  void flush_inserts() {
    if (pending_.empty()) return;
    last_select_position_ += last_select_position_ >= pending_position_;
    result_.jobs.insert(result_.jobs.begin() + static_cast<ptrdiff_t>(pending_position_),
                        make_job(std::exchange(pending_, {})));
  }

  Catalog& catalog_;
  Settings& settings_;
  SinkGroup pending_;
  size_t pending_position_ = 0;  // Among the jobs, that of the last pending INSERT.
  SinkGroup last_select_;
  size_t last_select_position_ = 0;
  std::vector<std::string> ignored_settings_;
  bool ignores_checkpoint_setting_ = false;
  CompiledScript result_;
};

Catalog make_catalog(const ConnectorCatalog& connectors, FileDescriber describe_file,
                     GraphPtr app) {
  return {connectors, std::move(describe_file),
          app ? std::make_shared<AppGraph>(std::move(app)) : nullptr};
}

}  // namespace

struct Session::State {
  Catalog catalog;
  Settings settings;
};

Session::Session(const ConnectorCatalog& connectors, FileDescriber describe_file, GraphPtr app)
    : state_(std::make_unique<State>(
          State{make_catalog(connectors, std::move(describe_file), std::move(app))})) {
  ScriptCompiler(state_->catalog, state_->settings).run_app_scripts();
}

Session::~Session() = default;

CompiledScript Session::compile(const std::shared_ptr<const Script>& script) {
  auto next = std::make_unique<State>(*state_);
  next->catalog.forget_files();
  ScriptCompiler compiler(next->catalog, next->settings);
  compiler.run_script(script);
  CompiledScript compiled = compiler.finish();
  state_ = std::move(next);
  return compiled;
}

CompiledScript compile_script(const std::shared_ptr<const Script>& script,
                              const ConnectorCatalog& connectors, FileDescriber describe_file,
                              GraphPtr app) {
  Catalog catalog = make_catalog(connectors, std::move(describe_file), std::move(app));
  Settings settings;
  ScriptCompiler compiler(catalog, settings);
  compiler.run_app_scripts();
  compiler.run_script(script);
  compiler.add_app_ends();
  return compiler.finish();
}

}  // namespace weir
