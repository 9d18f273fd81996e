// A stream that one query of a node publishes under its table's name.
#include "connectors/stream/stream.h"

#include <fmt/core.h>

#include "base/text.h"
#include "connectors/catalog.h"
#include "connectors/stream/shelved_stream.h"
#include "data/serialized_batch.h"

namespace weir {
namespace {

constexpr uint8_t kVersion = 1;

std::string name_with_columns(const TableDefinition& table) {
  std::string name = table.name + Type::row(table.record_schema()).to_string().substr(3);
  for (const size_t key : table.primary_key) name += " " + table.columns[key].name;
  return name;
}

class Subscription final : public Split {
 public:
  Subscription(std::string name, std::shared_ptr<StreamLog::Reader> reader,
               const ReadRequest& request)
      : name_(std::move(name)),
        reader_(std::move(reader)),
        columns_(request.columns.begin(), request.columns.end()),
        context_(request.context),
        start_(reader_->offset()) {}

  const std::string& name() const override { return name_; }

  Status poll(size_t) override {
    if (!next_) next_ = reader_->read();
    if (next_) return Status::Ready;
    const int64_t now_ns = context_.task.scheduler().clock().steady_ns();
    quiet_ns_ = now_ns - quiet_since_ns_.value_or(now_ns);
    quiet_since_ns_ = now_ns - quiet_ns_;
    const int64_t patience_ns = context_.idle_timeout_ms.value_or(0) * kNanosPerMilli;
    if (quiet_ns_ < patience_ns) context_.task.wake_at(*quiet_since_ns_ + patience_ns);
    return Status::Quiet;
  }

  SplitRows take() override {
    const StreamLog::Chunk chunk = *std::exchange(next_, std::nullopt);
    const uint64_t end = chunk.offset + chunk.rows.rows;
    SplitRows rows{.batch = {chunk.rows.rows, {}, chunk.rows.changes},
                   .start = {chunk.offset, chunk.offset},
                   .next = {end, end},
                   .born_ns = chunk.born_ns};
    for (const size_t column : columns_) rows.batch.columns.push_back(chunk.rows.columns[column]);
    context_.prepare(rows);
    quiet_since_ns_.reset();
    quiet_ns_ = 0;
    return rows;
  }

  int64_t quiet_ns() const override { return quiet_ns_; }
  void seek(SplitPosition position) override { reader_->seek(start_ = position.offset); }
  void make_exact(SplitProgress& progress) const override {
    progress.position.offset = std::max(progress.position.offset, start_);
  }

 private:
  std::string name_;
  std::shared_ptr<StreamLog::Reader> reader_;
  std::vector<size_t> columns_;
  const SourceContext& context_;
  uint64_t start_;
  std::optional<StreamLog::Chunk> next_;
  std::optional<int64_t> quiet_since_ns_;
  int64_t quiet_ns_ = 0;
};

class Subscriber final : public Source {
 public:
  Subscriber(std::shared_ptr<StreamLog> log, const ReadRequest& request)
      : name_("the stream " + quote(request.table.name)),
        reader_(std::make_shared<StreamLog::Reader>(std::move(log), request.context.task,
                                                    request.control)),
        split_(std::make_unique<Subscription>(name_, reader_, request)) {}

  Discovery discover() override {
    Discovery found{.complete = true};
    found.added.push_back(std::move(split_));
    return found;
  }
  std::string name() const override { return name_; }
  std::function<void()> on_commit(const ProgressByKey&) const override {
    return [weak = std::weak_ptr(reader_)] {
      if (const auto reader = weak.lock()) reader->release();
    };
  }

 private:
  std::string name_;
  std::shared_ptr<StreamLog::Reader> reader_;
  std::unique_ptr<Split> split_;
};

class Publisher final : public Sink {
 public:
  Publisher(std::shared_ptr<StreamLog> log, const WriteRequest& request)
      : log_(std::move(log)), task_(request.task) {}

  bool has_room() override {
    const int64_t now_ns = task_.scheduler().clock().steady_ns();
    if (log_->has_room(now_ns)) return true;
    task_.wake_at(now_ns + kNanosPerMilli);
    return false;
  }

  void write(const Batch& batch) override {
    log_->append({batch.rows, batch.columns, batch.changes}, task_.scheduler().clock().steady_ns());
  }

  FrozenState freeze() override {
    return [tail = log_->tail()](StateWriter& out) {
      std::string bytes(1, kVersion);
      put_number(bytes, static_cast<int64_t>(tail.end));
      for (const StreamLog::Chunk& chunk : tail.chunks) {
        put_number(bytes, static_cast<int64_t>(chunk.offset));
        serialize_with_changes(chunk.rows, bytes);
      }
      out.add_common(bytes);
    };
  }

  bool finish(bool) override { return true; }

 private:
  std::shared_ptr<StreamLog> log_;
  Runnable& task_;
};

// Readers have had the rows already. This lets their checkpoints go ahead.
class Confirmer final : public Committer {
 public:
  explicit Confirmer(std::shared_ptr<StreamLog> log) : log_(std::move(log)) {}

  // The node has restored the log, since its readers may run when its writer does not.
  void recover(const Saved*) override {}
  void commit(int64_t, const StateImage& prepared) override {
    log_->note_durable(saved_end(prepared));
  }

 private:
  std::shared_ptr<StreamLog> log_;
};

class Stream final : public Connector {
 public:
  explicit Stream(const TableDefinition& table)
      : name_(name_with_columns(table)), span_(table.span), is_keyed_(!table.primary_key.empty()) {}

  std::string_view kind() const override { return "stream"; }
  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  bool updates() const override { return is_keyed_; }
  bool takes_updates() const override { return is_keyed_; }
  bool reads_upserts() const override { return is_keyed_; }
  bool writes_upserts() const override { return is_keyed_; }
  bool is_endless() const override { return true; }
  bool is_live() const override { return true; }
  bool has_one_writer() const override { return true; }

  void check_source(const RunEnvironment& environment) const override {
    if (!environment.shelf) log_in(environment);
  }
  std::unique_ptr<Source> open_source(const ReadRequest& request) const override {
    if (request.environment.shelf) return make_shelf_source(name_, request);
    return std::make_unique<Subscriber>(log_in(request.environment), request);
  }
  std::unique_ptr<Sink> open_sink(const WriteRequest& request) const override {
    if (request.environment.shelf) return make_shelf_sink(request);
    return std::make_unique<Publisher>(log_in(request.environment), request);
  }
  std::unique_ptr<Committer> open_committer(const CommitRequest& request) const override {
    if (request.environment.shelf) return make_shelf_committer(name_, request);
    return std::make_unique<Confirmer>(log_in(request.environment));
  }

 private:
  std::shared_ptr<StreamLog> log_in(const RunEnvironment& environment) const {
    if (environment.streams) return environment.streams->log_of(name_);
    throw SqlError(span_, "a named stream lives on a node",
                   "submit this script to `weir serve`, or use a view");
  }

  std::string name_;
  Span span_;
  bool is_keyed_;
};

}  // namespace

std::unique_ptr<Connector> make_stream(const TableDefinition& table, OptionReader&) {
  return std::make_unique<Stream>(table);
}

std::string stream_of(const Table& table) {
  return table.provider->kind() == "stream" ? name_with_columns(table.definition) : "";
}

uint64_t saved_end(const StateImage& image) {
  if (image.common.empty()) return 0;
  ByteReader in(image.common[0]);
  in.expect_version(kVersion);
  return in.number();
}

StreamLog::Tail saved_tail(const StateImage& image, const TableDefinition& table) {
  if (image.common.empty()) return {};
  std::vector<Type> types;
  for (const Field& field : table.record_schema()) types.push_back(field.type);
  ByteReader in(image.common[0]);
  in.expect_version(kVersion);
  StreamLog::Tail tail{.end = static_cast<uint64_t>(in.number())};
  while (!in.done()) {
    tail.chunks.push_back(
        {static_cast<uint64_t>(in.number()), deserialize_with_changes(in, types)});
  }
  return tail;
}

}  // namespace weir
