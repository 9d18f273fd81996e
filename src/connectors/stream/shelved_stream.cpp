#include "connectors/stream/shelved_stream.h"

#include <deque>
#include <utility>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/io_error.h"
#include "base/text.h"
#include "data/parse_value.h"
#include "data/serialized_batch.h"
#include "runtime/pending.h"
#include "state/stored_file.h"

namespace weir {
namespace {

constexpr FileHeading kHeading{"WEIRSTRM", 1};
constexpr uint8_t kStateVersion = 1;
constexpr int64_t kKeptNs = 60 * kMillisPerMinute * kNanosPerMilli;
constexpr int64_t kLookNs = 100 * kNanosPerMilli;
// A listing is of an hour's files, which is many requests to S3.
constexpr int64_t kListNs = 30'000 * kNanosPerMilli;
// A row that has waited this long asks for a checkpoint.
constexpr int64_t kHurryNs = 500 * kNanosPerMilli;
constexpr size_t kHurryBytes = 8 << 20;
// An offset is a file's number above these bits, and a batch's below.
constexpr int kBatchBits = 24;

// Its methods block, and throw RunError.
class StreamFiles {
 public:
  StreamFiles(const StreamShelf& shelf, const std::string& stream)
      : storage_(shelf.storage), folder_(shelf.folder + "/" + to_hex(sha256(stream))) {}

  void prepare() const {
    while_doing("make", folder_, [&] { storage_.prepare_folder(folder_); });
  }

  // Rising.
  std::vector<int64_t> numbers() const {
    std::vector<int64_t> found;
    for (const std::string& name :
         while_doing("read", folder_, [&] { return storage_.list(folder_); })) {
      if (const std::optional<int64_t> number = parse_integer(name)) found.push_back(*number);
    }
    return found;
  }

  std::optional<std::string> read(int64_t number) const {
    const std::string path = path_of(number);
    if (!while_doing("read", path, [&] { return storage_.stat(path); })) return std::nullopt;
    return std::string(unseal(kHeading, read_whole_file(storage_, path), path));
  }

  void write(int64_t number, std::string_view rows, uint64_t writer) const {
    replace_file(storage_, path_of(number), seal(kHeading, rows), fmt::format(".{:x}.new", writer));
  }

  void remove(int64_t number) const {
    while_doing("remove", path_of(number), [&] { storage_.remove(path_of(number)); });
  }

 private:
  std::string path_of(int64_t number) const { return fmt::format("{}/{:012}", folder_, number); }

  Storage& storage_;
  std::string folder_;
};

class ShelfSplit final : public Split {
 public:
  ShelfSplit(const std::string& stream, const ReadRequest& request)
      : name_("the stream " + quote(request.table.name)),
        files_(*request.environment.shelf, stream),
        types_(field_types(request.table.record_schema())),
        columns_(request.columns.begin(), request.columns.end()),
        context_(request.context) {
    files_.prepare();
    const std::vector<int64_t> numbers = files_.numbers();
    offset_ = start_ = (numbers.empty() ? 1 : numbers.back() + 1) << kBatchBits;
  }

  const std::string& name() const override { return name_; }

  Status poll(size_t) override {
    const int64_t now_ns = context_.task.scheduler().clock().steady_ns();
    if (fetch_ && fetch_->ready()) {
      batches_ = std::exchange(fetch_, std::nullopt)->take();
      quiet_ns_ = batches_.empty() ? quiet_ns_ + (is_quiet_ ? kLookNs : 0) : 0;
      is_quiet_ = batches_.empty();
      next_look_ns_ = is_quiet_ ? now_ns + kLookNs : now_ns;
    }
    if (!batches_.empty()) return Status::Ready;
    if (!fetch_ && now_ns >= next_look_ns_) fetch(now_ns);
    if (!fetch_) context_.task.wake_at(next_look_ns_);
    return is_quiet_ ? Status::Quiet : Status::Working;
  }

  SplitRows take() override {
    const Batch batch = std::move(batches_.front());
    batches_.pop_front();
    const uint64_t start = offset_;
    offset_ = batches_.empty() ? ((offset_ >> kBatchBits) + 1) << kBatchBits : offset_ + 1;
    SplitRows rows{.batch = {batch.rows, {}, batch.changes},
                   .start = {start, line_},
                   .next = {offset_, line_ += batch.rows}};
    for (const size_t column : columns_) rows.batch.columns.push_back(batch.columns[column]);
    context_.prepare(rows);
    return rows;
  }

  int64_t quiet_ns() const override { return quiet_ns_; }
  void seek(SplitPosition position) override {
    offset_ = start_ = position.offset;
    line_ = position.line;
  }
  void make_exact(SplitProgress& progress) const override {
    progress.position.offset = std::max(progress.position.offset, start_);
  }

 private:
  // Only a listing tells a file that has gone from one that is yet to come.
  void fetch(int64_t now_ns) {
    const bool lists = now_ns >= next_list_ns_;
    if (lists) next_list_ns_ = now_ns + kListNs;
    fetch_ = Pending<std::deque<Batch>>::blocking(
        context_.task, [files = files_, types = types_, name = name_, offset = offset_, lists] {
          const auto number = static_cast<int64_t>(offset >> kBatchBits);
          const std::vector<int64_t> there = lists ? files.numbers() : std::vector<int64_t>();
          const std::optional<std::string> bytes = files.read(number);
          if (!bytes && !there.empty() && there.back() > number) {
            throw RunError(name + " no longer has the rows that this query needs",
                           "a stream keeps an hour's rows; cancel the query, and submit it again");
          }
          std::deque<Batch> batches;
          uint64_t skipped = offset % (1 << kBatchBits);
          for (ByteReader in(bytes ? *bytes : std::string_view()); !in.done();) {
            Batch batch = deserialize_with_changes(in, types);
            skipped > 0 ? void(--skipped) : batches.push_back(std::move(batch));
          }
          return batches;
        });
  }

  std::string name_;
  StreamFiles files_;
  std::vector<Type> types_;
  std::vector<size_t> columns_;
  const SourceContext& context_;
  uint64_t start_ = 0;
  uint64_t offset_ = 0;
  uint64_t line_ = 0;
  std::optional<Pending<std::deque<Batch>>> fetch_;
  std::deque<Batch> batches_;
  bool is_quiet_ = false;
  int64_t quiet_ns_ = 0;
  int64_t next_look_ns_ = 0;
  int64_t next_list_ns_ = 0;
};

class ShelfSink final : public Sink {
 public:
  explicit ShelfSink(const WriteRequest& request)
      : task_(request.task), control_(request.control) {}

  // With no commit under way there must be room, or the barrier could never come to make any.
  bool has_room() override {
    if (!rows_.empty() && !has_hurried_) {
      has_hurried_ = rows_.size() >= kHurryBytes || now_ns() >= hurry_ns_;
      has_hurried_ ? control_.hurry() : task_.wake_at(hurry_ns_);
    }
    return rows_.size() < kHurryBytes || !*is_committing_;
  }

  void write(const Batch& batch) override {
    if (rows_.empty()) hurry_ns_ = now_ns() + kHurryNs;
    serialize_with_changes(batch, rows_);
  }

  FrozenState freeze() override {
    if (rows_.empty()) return nullptr;
    has_hurried_ = false;
    *is_committing_ = true;
    return [rows = std::exchange(rows_, {}), &task = task_,
            is_committing = is_committing_](StateWriter& out) {
      out.add_common(rows);
      out.after_commit([&task, is_committing] {
        *is_committing = false;
        task.wake();
      });
    };
  }

  bool finish(bool) override { return true; }

 private:
  int64_t now_ns() const { return task_.scheduler().clock().steady_ns(); }

  Runnable& task_;
  RunControl& control_;
  std::string rows_;
  int64_t hurry_ns_ = 0;
  bool has_hurried_ = false;
  std::shared_ptr<std::atomic<bool>> is_committing_ = std::make_shared<std::atomic<bool>>(false);
};

// A checkpoint holds the number of its file, and then the rows.
class ShelfCommitter final : public Committer {
 public:
  ShelfCommitter(const std::string& stream, const CommitRequest& request)
      : name_(request.table.name),
        files_(*request.environment.shelf, stream),
        clock_(request.clock),
        writer_(request.environment.run_id) {}

  void recover(const Saved* saved) override {
    files_.prepare();
    for (const int64_t number : files_.numbers()) kept_.emplace_back(number, clock_.steady_ns());
    if (saved) commit(saved->checkpoint, saved->prepared);
  }

  void introduce(StateWriter& out) const override {
    std::string heading(1, kStateVersion);
    put_number(heading, last_number() + 1);
    out.add_common(heading);
  }

  void commit(int64_t, const StateImage& prepared) override {
    if (prepared.common.empty()) return;
    ByteReader in(prepared.common[0]);
    in.expect_version(kStateVersion);
    const int64_t number = in.number();
    const std::string& rows = prepared.common.at(1);
    const std::optional<std::string> there = files_.read(number);
    if (there && there != rows) {
      throw RunError(
          fmt::format("another query has written the stream {} in this one's place", quote(name_)),
          "cancel this query, and submit it again");
    }
    if (number <= last_number()) return;
    if (!there) files_.write(number, rows, writer_);
    kept_.emplace_back(number, clock_.steady_ns());
    for (; kept_.front().second + kKeptNs < clock_.steady_ns(); kept_.pop_front())
      files_.remove(kept_.front().first);
  }

 private:
  int64_t last_number() const { return kept_.empty() ? 0 : kept_.back().first; }

  std::string name_;
  StreamFiles files_;
  const Clock& clock_;
  uint64_t writer_;
  std::deque<std::pair<int64_t, int64_t>> kept_;  // Each file's number, and since when it is known.
};

}  // namespace

std::unique_ptr<Source> make_shelf_source(const std::string& stream, const ReadRequest& request) {
  std::vector<std::unique_ptr<Split>> splits;
  splits.push_back(std::make_unique<ShelfSplit>(stream, request));
  return make_fixed_source(std::move(splits));
}

std::unique_ptr<Sink> make_shelf_sink(const WriteRequest& request) {
  return std::make_unique<ShelfSink>(request);
}

std::unique_ptr<Committer> make_shelf_committer(const std::string& stream,
                                                const CommitRequest& request) {
  return std::make_unique<ShelfCommitter>(stream, request);
}

}  // namespace weir
