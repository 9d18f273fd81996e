#include "tests/engine/checkpointed_job.h"

#include "engine/checkpointer.h"
#include "tests/engine/fake_connectors.h"

namespace weir {

// Stored checkpoints hold what this directory gave, so its rows never change.
const ConnectorCatalog& fake_connectors() {
  static const FakeConnectors fakes = [] {
    FakeConnectors world;
    world.directory = [] {
      return std::vector<FakeConnectors::Row>{
          {1, 10}, {2, 20}, {2, 21}, {4, std::nullopt}, {7, 70}};
    };
    return world;
  }();
  return fakes;
}

CheckpointedJob::CheckpointedJob(MemoryStorage& storage, const std::string& sql,
                                 const RunSettings& settings)
    : environment_{storage, output_,
                   [this](const std::string& message) { warnings_.push_back(message); },
                   mix(settings.schedule.seed), settings.schedule.chunk_bytes},
      script_(compile_script(std::make_shared<Script>(Script{"job.sql", sql}), fake_connectors(),
                             {}, settings.app)),
      simulation_(settings.schedule.workers, settings.schedule.seed, settings.start) {
  if (!settings.savepoint_path.empty()) {
    savepoint_ = StateFolder::open(storage, settings.savepoint_path);
  }
  if (!settings.state_path.empty()) {
    folder_ = StateFolder::claim(storage, settings.state_path, environment_.run_id);
  }
  const Plan& plan = script_.jobs.at(0).plan;
  const bool inserts = std::get<SinkNode>(plan.sinks[0]->step).table != nullptr;
  resumption_ = prepare_resumption(plan,
                                   {.query = inserts ? "inserts" : "select-1",
                                    .folder = folder_ ? &*folder_ : nullptr,
                                    .savepoint = savepoint_ ? &*savepoint_ : nullptr,
                                    .dropped = settings.dropped,
                                    .interval_ms = settings.interval_ms,
                                    .store = settings.store},
                                   environment_.warn);
  job_ = std::make_unique<Job>(resumption_.plan, simulation_.scheduler(), environment_,
                               JobOptions{.batch_rows = settings.schedule.batch_rows,
                                          .memory_bytes = settings.schedule.memory_bytes,
                                          .result_format = ResultFormat::JsonLines,
                                          .final_only = settings.final_only,
                                          .resumption = &resumption_});
  job_->start();
}

bool CheckpointedJob::run_to_end() {
  return simulation_.run_until([&] { return control().finished(); }, kMillisPerHour);
}

bool CheckpointedJob::stop() {
  control().stop();
  return run_to_end();
}

void CheckpointedJob::checkpoint() {
  const int64_t before = commits();
  control().hurry();
  EXPECT_TRUE(
      simulation_.run_until([&] { return commits() > before || control().finished(); }, 1000));
}

int64_t CheckpointedJob::commits() const { return job_->checkpoints()->count.get(); }

std::optional<Manifest> CheckpointedJob::latest() const {
  return folder_->read_latest(resumption_.request.query);
}

std::string CheckpointedJob::failure() {
  const std::exception_ptr failure = control().failure();
  return failure ? render_failure(failure) : "";
}

bool has_layers_of_changes(const Manifest& manifest) {
  for (const Manifest::State& state : manifest.states) {
    for (const std::vector<LayerRef>& layers : state.instances) {
      if (layers.size() > 1) return true;
    }
  }
  return false;
}

FileContents committed_files(const MemoryStorage& storage, const std::string& folder) {
  FileContents files;
  for (const std::string& path : storage.files_under(folder)) {
    if (path.find("/.") != std::string::npos || path.find("/_") != std::string::npos) continue;
    files[path] = storage.content(path);
  }
  return files;
}

Lines lines_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    const size_t end = text.find('\n');
    EXPECT_NE(end, std::string_view::npos) << "half a line: " << text;
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

Lines lines_of(const FileContents& files) {
  Lines lines;
  for (const auto& [path, content] : files) {
    for (std::string& line : lines_of(content)) lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace weir
