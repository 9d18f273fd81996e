#include "connectors/file/file_split.h"

#include <algorithm>
#include <deque>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/io_error.h"
#include "base/pool.h"
#include "base/text.h"
#include "connectors/file/file_bookmark.h"
#include "data/column_ops.h"
#include "runtime/pending.h"

namespace weir {
namespace {

// What the chores of one file share.
struct FileFacts : SplitFile {
  std::shared_ptr<const FileReading> reading;
};

struct Decoders {
  Decoders(const std::shared_ptr<const InputLayout>& layout, std::vector<ColumnPtr> constants)
      : layout(layout),
        constants(std::move(constants)),
        pool([layout] { return layout->make_decoder(); }) {}

  std::shared_ptr<const InputLayout> layout;
  std::vector<ColumnPtr> constants;
  Pool<Decoder> pool;
};

// The records that start in [begin, limit), as far as they lie before `end`.
struct ChunkRange {
  uint64_t begin;
  uint64_t limit;
  uint64_t end;
  bool is_guess;
  bool ends_input;
  bool is_paused;          // It ends where the input does for now.
  uint64_t lines_to_pass;  // If there are any, nothing is decoded.

  // A guess looks from one byte earlier, in case a record starts just at `begin`.
  uint64_t first_byte() const { return begin - is_guess; }
};

struct ChunkResult {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t lines = 0;
  SplitRows rows;
  FileMark mark;
  std::shared_ptr<const InputLayout> layout;  // From a look at the head, which gives no rows.
  std::vector<std::string> filled_fields;
  Assumptions assumed;
  bool ends_mid_line = false;
};

ChunkResult pass_lines(std::string_view text, const ChunkRange& range) {
  ChunkResult result{.begin = range.begin};
  size_t at = 0;
  for (; at < text.size() && result.lines < range.lines_to_pass; ++at)
    result.lines += text[at] == '\n';
  result.end = range.begin + at;
  return result;
}

ChunkResult decode(const FileFacts& file, Decoders* decoders, const ChunkRange& range,
                   const Buffer& bytes) {
  const FileReading& reading = *file.reading;
  const MeteredWork work(reading.context.meter);
  std::string_view text(bytes.data(), bytes.size());
  if (!decoders) {
    const Head head{text, range.ends_input, range.is_paused, reading.unpacking.charset.has_value()};
    return {.layout = reading.format->inspect(head, reading.fields)};
  }
  if (range.lines_to_pass > 0) return pass_lines(text, range);

  uint64_t begin = range.begin;
  if (range.is_guess) {
    const size_t newline = text.substr(0, range.limit - range.begin).find('\n');
    if (newline == std::string_view::npos) return {.begin = UINT64_MAX};
    text.remove_prefix(newline + 1);
    begin += newline;
  }
  DecodedChunk chunk = decoders->pool.borrow()->decode(
      {bytes, text, range.limit - begin, range.ends_input, reading.context.keeps_records});
  if (chunk.bad.fatal && !reading.format->ignore_errors_option().empty()) {
    chunk.bad.first->hint += fmt::format("; to go on past bad rows, set '{}' = 'true'",
                                         reading.format->ignore_errors_option());
  }
  if (chunk.damage) {
    chunk.bad.first = std::move(chunk.damage);
    chunk.bad.fatal = true;
  }
  std::vector<std::string> filled = filled_fields(*decoders->layout, chunk.batch);
  std::vector<ColumnPtr>& columns = chunk.batch.columns;
  for (size_t i = 0; i < decoders->constants.size(); ++i) {
    const ColumnPtr& value = decoders->constants[i];
    if (value) columns.insert(columns.begin() + i, repeat(*value, 0, chunk.batch.rows));
  }
  SplitRows rows{.batch = std::move(chunk.batch),
                 .lines = std::move(chunk.row_lines),
                 .bad = std::move(chunk.bad),
                 .records = std::move(chunk.records)};
  reading.context.prepare(rows);
  return {begin,
          begin + chunk.consumed,
          chunk.lines,
          std::move(rows),
          file.taken ? FileMark::of(begin, text.substr(0, chunk.consumed)) : FileMark(),
          nullptr,
          std::move(filled),
          chunk.assumed,
          chunk.consumed > 0 && text[chunk.consumed - 1] != '\n'};
}

class FileSplit final : public Split {
 public:
  FileSplit(FileFacts file, std::shared_ptr<Content> content)
      : file_(std::make_shared<const FileFacts>(std::move(file))),
        content_(std::move(content)),
        // The first chunk is small, since it may be read only to learn where in time the file is.
        chunk_bytes_(std::max<size_t>(file_->reading->chunk_bytes / 32, 1)),
        least_slack_(std::max<size_t>(file_->reading->chunk_bytes / 128, 1)),
        slack_(least_slack_) {
    remarks().expect_file();
  }

  const std::string& name() const override { return file_->name; }
  const std::string& key() const override { return file_->key; }

  Status poll(size_t depth) override {
    try {
      while (!ready_ && !chunks_.empty() && chunks_.front().result.ready()) accept_front();
      const Status input = start_chunks(depth - std::min<size_t>(depth, ready_.has_value()));
      if (ready_) return Status::Ready;
      if (!chunks_.empty()) return Status::Working;
      // A line that may still be half written keeps the split awake.
      const bool has_tail = content_->available() > position_.offset;
      if (input == Status::Finished && has_tail && !std::exchange(warned_of_tail_, true))
        warn_of_tail();
      if (input == Status::Finished && !std::exchange(is_finished_, true))
        remarks().finished_file();
      if (input == Status::Quiet || input == Status::Resting) remarks().caught_up();
      return input == Status::Resting && has_tail ? Status::Quiet : input;
    } catch (const std::system_error& cause) {
      throw io_error("read", name(), cause);
    } catch (RunError& error) {
      if (error.place.empty()) error.place = name();
      throw;
    }
  }

  SplitRows take() override {
    if (file_->taken) file_->taken->extend(ready_mark_);
    return *std::exchange(ready_, std::nullopt);
  }

  int64_t quiet_ns() const override { return content_->quiet_ns(); }

  void park() override {
    chunks_.clear();
    // Among many files that take turns, each should hold little.
    chunk_bytes_ = std::min(chunk_bytes_, file_->reading->chunk_bytes / 8 + 1);
    incomplete_at_ = 0;
    if (decoders_) decoders_ = std::make_shared<Decoders>(decoders_->layout, decoders_->constants);
    if (ready_) position_ = std::exchange(ready_, std::nullopt)->start;
    content_->park();
  }

  void seek(SplitPosition position) override {
    const FileBookmark former = FileBookmark::from_bytes(position.mark);
    if (former.charset == charset()) {
      head_bytes_ = former.head_bytes;
      resume_at_ = std::move(position);
      return;
    }
    if (former.is_mid_line) {
      throw RunError(
          "the checkpoint is within a line, which was read with another 'source.charset'",
          "set the option as it was, or start again with a new state folder", name());
    }
    resume_line_ = position.line;
  }

 private:
  struct InFlight {
    ChunkRange range;
    Pending<ChunkResult> result;
  };

  FileRemarks& remarks() const { return *file_->reading->remarks; }
  std::string charset() const { return file_->reading->unpacking.charset.value_or(""); }
  uint64_t lines_to_pass() const { return resume_line_ - std::min(resume_line_, position_.line); }
  bool can_guess_starts() const {
    return decoders_ && decoders_->layout->has_line_records && lines_to_pass() == 0;
  }

  void warn_of_tail() const {
    file_->reading->context.warn(
        printable(fmt::format("{}:{} was half written when the file was truncated, and is left out",
                              name(), position_.line + 1)));
  }

  Status start_chunks(size_t depth) {
    if (!ready_) content_->release(position_.offset);
    while (true) {
      const bool is_guess = !chunks_.empty();
      ChunkRange range{.begin = is_guess ? chunks_.back().range.limit : position_.offset};
      range.limit = range.begin + (decoders_ ? chunk_bytes_ : Head::kBytes + kByteOrderMark.size());
      if (!is_guess && decoders_) range.limit = former_end().value_or(range.limit);
      range.end = range.limit + slack_;
      range.is_guess = is_guess;
      range.lines_to_pass = lines_to_pass();
      const Status input = content_->request(range.end + (decoders_ ? 2 * chunk_bytes_ : 1));
      if (chunks_.size() >= (can_guess_starts() ? depth : 1) || !fit_to_content(range, input))
        return input;
      if (!decoders_) fit_to_former_head(range);
      chunks_.push_back({range, start(range)});
      if (decoders_) chunk_bytes_ = std::min(chunk_bytes_ * 2, most_chunk_bytes_);
    }
  }

  void fit_to_former_head(ChunkRange& range) const {
    if (head_bytes_ == 0 || head_bytes_ >= range.end) return;
    range.limit = range.end = head_bytes_;
    range.ends_input = false;
    range.is_paused = true;
  }

  std::optional<uint64_t> former_end() const {
    const uint64_t end = FileBookmark::from_bytes(position_.mark).chunk_end;
    return end > position_.offset ? std::optional(end) : std::nullopt;
  }

  // Returns whether the range is worth decoding now.
  bool fit_to_content(ChunkRange& range, Status input) const {
    const uint64_t available = content_->available();
    if (range.begin >= available) return false;
    if (range.end < available) return true;
    range.ends_input =
        !content_->was_cut_off() && (input == Status::Finished || content_->has_settled());
    const bool may_be_whole =
        !range.is_guess && input != Status::Working && available != incomplete_at_;
    if (!range.ends_input && !may_be_whole) return false;
    range.is_paused = true;
    range.end = available;
    range.limit = std::min(range.limit, available);
    return true;
  }

  Pending<ChunkResult> start(const ChunkRange& range) const {
    Runnable& task = file_->reading->context.task;
    const Pending<ChunkResult> result(task);
    const auto finish = [result, file = file_, decoders = decoders_, range](const Buffer& bytes) {
      result.fulfil([&] { return decode(*file, decoders.get(), range, bytes); });
    };
    load_then(content_->loader(range.first_byte(), range.end), finish, result,
              file_->reading->context);
    return result;
  }

  // Bytes that are in memory are read by the worker that decodes them, into its own cache.
  template <typename Finish>
  static void load_then(const Content::Loader& load, const Finish& finish,
                        const Pending<ChunkResult>& result, const SourceContext& context) {
    const auto guarded = [result](const auto& action) {
      try {
        action();
      } catch (...) {
        result.fulfil([]() -> ChunkResult { throw; });
      }
    };
    Scheduler& scheduler = context.task.scheduler();
    scheduler.submit([=, &scheduler, &meter = context.meter] {
      guarded([&] {
        const Buffer cached = (MeteredWork(meter), load(false));
        if (cached) return finish(cached);
        scheduler.submit_blocking([=, &scheduler, &meter] {
          const MeteredIo io(meter);
          guarded([&] { scheduler.submit([finish, bytes = load(true)] { finish(bytes); }); });
        });
      });
    });
  }

  void accept_front() {
    const ChunkRange range = chunks_.front().range;
    ChunkResult result = chunks_.front().result.take();
    chunks_.pop_front();
    if (!decoders_) head_bytes_ = result.layout && range.is_paused ? range.end : 0;
    if (result.layout) return accept_layout(result.layout);
    if (result.begin != position_.offset) return decode_again(range);
    if (decoders_ && range.lines_to_pass > 0) {
      position_ = {result.end, position_.line + result.lines};
      return;
    }

    const bool is_short = result.end < range.limit && !result.rows.bad.fatal;
    if (is_short) note_incomplete_record(range, result.end);
    if (!is_short && result.end < range.limit + slack_ / 4) slack_ -= (slack_ - least_slack_) / 8;
    if (result.end == result.begin && !result.rows.bad.fatal) return;
    fit_chunks_to(result);
    remarks().assumed(name(), result.assumed);
    remarks().saw_rows(result.rows.batch.rows, result.filled_fields);
    move_past(result);
    ready_ = std::move(result.rows);
    ready_mark_ = result.mark;
  }

  void move_past(ChunkResult& result) {
    const bool end_matters = !can_guess_starts() && file_->reading->context.keeps_records;
    const FileBookmark before{head_bytes_, end_matters ? result.end : 0, charset(),
                              FileBookmark::from_bytes(position_.mark).is_mid_line};
    const FileBookmark after{head_bytes_, 0, charset(), result.ends_mid_line};
    result.rows.start = {position_.offset, position_.line, before.to_bytes()};
    result.rows.next = position_ = {result.end, position_.line + result.lines, after.to_bytes()};
  }

  // Short records get smaller chunks, which then still make one batch each.
  void fit_chunks_to(const ChunkResult& result) {
    constexpr size_t kRows = 3'800;
    const size_t most = file_->reading->chunk_bytes;
    const size_t bytes =
        (result.end - result.begin) * kRows / std::max<size_t>(result.rows.batch.rows, 1);
    most_chunk_bytes_ = std::clamp(bytes, (most + 3) / 4, most);
  }

  void accept_layout(const std::shared_ptr<const InputLayout>& layout) {
    position_ = {layout->preamble_bytes, layout->preamble_lines};
    if (resume_at_.offset >= position_.offset) position_ = resume_at_;
    remarks().saw_head(name(), *layout);
    decoders_ = std::make_shared<Decoders>(layout, file_->reading->constants_of(file_->info));
    incomplete_at_ = 0;
  }

  void decode_again(ChunkRange range) {
    if (position_.offset >= range.limit) return;
    range.begin = position_.offset;
    range.is_guess = false;
    chunks_.push_front({range, start(range)});
  }

  void note_incomplete_record(const ChunkRange& range, uint64_t record_begin) {
    if (range.end - record_begin > kLongestRecordBytes && record_begin == position_.offset) {
      throw RunError(fmt::format("a record is longer than {} MB", kLongestRecordBytes >> 20),
                     "look for a quote that is never closed, and check that lines end in a newline",
                     fmt::format("{}:{}", name(), position_.line + 1));
    }
    WEIR_ASSERT(!range.ends_input);
    incomplete_at_ = range.end;
    if (range.end >= range.limit + slack_) slack_ = std::min(slack_ * 2, kLongestRecordBytes + 1);
  }

  std::shared_ptr<const FileFacts> file_;
  std::shared_ptr<Content> content_;
  std::shared_ptr<Decoders> decoders_;  // Null until the head has been seen.
  SplitPosition resume_at_;
  uint64_t resume_line_ = 0;  // In its place, if its offset no longer holds.
  uint64_t head_bytes_ = 0;   // As FileBookmark has it.

  SplitPosition position_;  // Of the first record that is neither taken nor ready.
  std::optional<SplitRows> ready_;
  FileMark ready_mark_;
  std::deque<InFlight> chunks_;

  size_t chunk_bytes_;
  size_t most_chunk_bytes_ = file_->reading->chunk_bytes;
  size_t least_slack_;
  size_t slack_;  // Read past a chunk's limit, for its last record. It follows the longest records.
  bool warned_of_tail_ = false;
  bool is_finished_ = false;
  uint64_t incomplete_at_ = 0;  // The bytes up to here were seen to end inside a record.
};

}  // namespace

std::unique_ptr<Split> make_file_split(std::shared_ptr<const FileReading> reading, SplitFile file,
                                       std::shared_ptr<Content> content) {
  return std::make_unique<FileSplit>(FileFacts{std::move(file), std::move(reading)},
                                     std::move(content));
}

}  // namespace weir
