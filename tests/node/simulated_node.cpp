#include "tests/node/simulated_node.h"

#include <fmt/core.h>

#include "tests/engine/recovery_cases.h"

namespace weir {
namespace {

class ValveSink final : public Sink {
 public:
  ValveSink(const bool& is_shut, Runnable& task) : is_shut_(is_shut), task_(task) {}

  bool has_room() override {
    if (is_shut_) task_.wake_at(task_.scheduler().clock().steady_ns() + 10 * kNanosPerMilli);
    return !is_shut_;
  }
  void write(const Batch&) override {}
  bool finish(bool) override { return true; }

 private:
  const bool& is_shut_;
  Runnable& task_;
};

class Valve final : public Connector {
 public:
  explicit Valve(const bool& is_shut) : is_shut_(is_shut) {}

  std::string_view kind() const override { return "valve"; }
  bool is_readable() const override { return false; }
  bool is_writable() const override { return true; }
  std::unique_ptr<Sink> open_sink(const WriteRequest& request) const override {
    return std::make_unique<ValveSink>(is_shut_, request.task);
  }

 private:
  const bool& is_shut_;
};

std::unique_ptr<WritableFile> fresh_output(MemoryStorage& storage) {
  storage.remove("printed");
  return storage.create("printed");
}

}  // namespace

std::shared_ptr<const TableProvider> ValvedConnectors::provide(const TableDefinition& table) const {
  if (table.options.at(0).value == "valve") return std::make_shared<Valve>(is_shut);
  return builtin_connectors().provide(table);
}

SimulatedNode::SimulatedNode(MemoryStorage& storage, const NodeSetup& setup)
    : output_(fresh_output(storage)),
      folder_(StateFolder::claim(storage, "state", mix(setup.schedule.seed))),
      simulation_(setup.schedule.workers, setup.schedule.seed, setup.start),
      node_(simulation_.scheduler(), folder_,
            {.connectors = connectors,
             .environment = {storage, *output_,
                             [this](const std::string& text) { warnings.push_back(text); },
                             mix(setup.schedule.seed + setup.start)},
             .checkpoint_interval_ms = setup.interval_ms,
             .memory_bytes = setup.memory_bytes,
             .batch_rows = setup.schedule.batch_rows,
             .quota_bytes = 4 << 20,
             .shares = setup.shares,
             .layers = {.inline_bytes = setup.inline_bytes},
             .sample_interval_ms = setup.sample_interval_ms,
             .mover = setup.mover}) {}

Verdict SimulatedNode::start(QuerySpec spec, Intent intent, bool is_dry_run) {
  const std::shared_ptr<Application> application = node_.apply(std::move(spec), intent, is_dry_run);
  EXPECT_TRUE(simulation_.run_until([&] { return node_.is_ready(*application); }, 10'000));
  return node_.decide(*application);
}

Verdict SimulatedNode::submit(const std::string& name, const std::string& sql, Intent intent) {
  Verdict verdict = start({name, {name + ".sql", sql}}, intent);
  settle(name);
  return verdict;
}

void SimulatedNode::stop(const std::string& name) {
  node_.stop(name);
  settle(name);
}

void SimulatedNode::cancel(const std::string& name) {
  node_.cancel(name);
  settle(name);
}

void SimulatedNode::settle(const std::string& name) {
  EXPECT_TRUE(simulation_.run_until([&] { return node_.is_settled(name); }, 30'000))
      << name << testing::PrintToString(warnings);
}

void SimulatedNode::shut_down() {
  node_.shut_down();
  EXPECT_TRUE(simulation_.run_until([&] { return node_.is_at_rest(); }, 30'000));
}

std::string trades(int rate) {
  return fmt::format(
      "CREATE TABLE t (`time` BIGINT, ticker STRING, price INT, quantity INT, ts AS "
      "TO_TIMESTAMP_LTZ(`time`, 3), WATERMARK FOR ts AS ts - INTERVAL '0.001' SECOND)"
      " WITH ('connector' = 'trades', 'rows-per-second' = '{}', 'tickers' = '2');\n",
      rate);
}

std::string windowed(std::string_view what, std::string_view seconds, std::string_view where) {
  return fmt::format(
      "SELECT ticker, {} AS v FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '{}' SECOND) {} GROUP "
      "BY window_start, window_end, ticker",
      what, seconds, where);
}

void expect_each_once(const Lines& rows, size_t least) {
  ASSERT_GE(rows.size(), least);
  const auto number = [](const std::string& row) {
    return std::stoll(row.substr(row.find(':') + 1));
  };
  for (size_t i = 1; i < rows.size(); ++i) ASSERT_EQ(number(rows[i]), number(rows[i - 1]) + 1);
}

Lines output_of(const MemoryStorage& storage, const std::string& name) {
  Lines rows = table_in(committed_files(storage, "out/" + name));
  for (std::string& row : rows) row.erase(0, row.find(' ') + 1);
  return rows;
}

std::string into(const std::string& name, const std::string& select, bool updates) {
  return fmt::format(
      "CREATE TABLE result_rows WITH ('connector' = 'filesystem', 'path' = 'out/{}', 'format' = "
      "'{}') AS {};\n",
      name, updates ? "debezium-json" : "json", select);
}

}  // namespace weir
