#include "connectors/generator/generated_source.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "data/bytes.h"
#include "runtime/pending.h"

namespace weir {
namespace {

// Of the runs of rows that one chore makes, every `count`th.
struct Strand {
  std::string key_in(const Generator& generator) const {
    return count == 1 ? generator.name : fmt::format("{}, strand {}", generator.name, index);
  }

  uint64_t index = 0;
  uint64_t count = 1;
};

class GeneratedSplit final : public Split {
 public:
  GeneratedSplit(Generator generator, Strand strand, const SourceContext& context)
      : generator_(std::make_shared<const Generator>(std::move(generator))),
        key_(strand.key_in(*generator_)),
        skipped_rows_((strand.count - 1) * generator_->rows_per_chore),
        context_(context),
        clock_(context.task.scheduler().clock()),
        start_ns_(clock_.steady_ns()),
        next_row_(generator_->first_row + strand.index * generator_->rows_per_chore) {
    if (generator_->rows_per_second)
      start_ns_ += (generator_->origin.time - clock_.now()) * kNanosPerMilli;
  }

  const std::string& name() const override { return generator_->name; }
  const std::string& key() const override { return key_; }

  Status poll(size_t depth) override {
    const uint64_t due = rows_due();
    while (making_.size() < depth && next_row_ < due) {
      start(std::min<uint64_t>(due - next_row_, generator_->rows_per_chore));
    }
    if (!making_.empty()) return making_.front().ready() ? Status::Ready : Status::Working;
    if (next_row_ >= generator_->rows) return Status::Finished;
    const double next_due_ns = static_cast<double>(next_row_) * 1e9 / *generator_->rows_per_second;
    context_.task.wake_at(std::max(start_ns_ + static_cast<int64_t>(std::ceil(next_due_ns)),
                                   last_start_ns_ + kGeneratorPauseNs));
    return Status::Quiet;
  }

  SplitRows take() override {
    SplitRows rows = making_.front().take();
    making_.pop_front();
    return rows;
  }

  void make_exact(SplitProgress& progress) const override {
    progress.position.offset = std::max(progress.position.offset, first_row_);
  }

  void seek(SplitPosition position) override {
    first_row_ = next_row_ = position.offset;
    if (!generator_->rows_per_second) return;
    const double made_ns = static_cast<double>(next_row_) * 1e9 / *generator_->rows_per_second;
    const int64_t on_time_ns = clock_.steady_ns() - static_cast<int64_t>(std::min(made_ns, 0x1p62));
    start_ns_ = generator_->catches_up ? std::min(start_ns_, on_time_ns) : on_time_ns;
  }

 private:
  uint64_t rows_due() const {
    if (!generator_->rows_per_second) return generator_->rows;
    const int64_t now = clock_.steady_ns();
    if (now < start_ns_) return 0;
    const double due = static_cast<double>(now - start_ns_) * *generator_->rows_per_second / 1e9;
    const auto rows = std::min(static_cast<uint64_t>(std::min(due, 0x1p63)) + 1, generator_->rows);
    const bool too_soon = now < last_start_ns_ + kGeneratorPauseNs;
    return too_soon && rows < next_row_ + generator_->rows_per_chore ? 0 : rows;
  }

  void start(size_t count) {
    const uint64_t first = std::exchange(next_row_, next_row_ + count + skipped_rows_);
    last_start_ns_ = clock_.steady_ns();
    const int64_t born_ns =
        generator_->rows_per_second
            ? start_ns_ + static_cast<int64_t>(static_cast<double>(first) * 1e9 /
                                               *generator_->rows_per_second)
            : 0;
    making_.push_back(Pending<SplitRows>::on_worker(
        context_.task,
        [generator = generator_, &context = context_, first, count, next = next_row_, born_ns] {
          const MeteredWork work(context.meter);
          SplitRows rows{.batch = generator->make_rows(generator->origin, first, count),
                         .start = {first, first},
                         .next = {next, next},
                         .born_ns = born_ns};
          context.prepare(rows);
          return rows;
        }));
  }

  std::shared_ptr<const Generator> generator_;
  std::string key_;
  uint64_t skipped_rows_;  // After each run.
  const SourceContext& context_;
  const Clock& clock_;
  int64_t start_ns_;
  int64_t last_start_ns_ = -kGeneratorPauseNs;
  uint64_t next_row_;
  uint64_t first_row_ = next_row_;
  std::deque<Pending<SplitRows>> making_;
};

class GeneratedSource final : public Source {
 public:
  GeneratedSource(Generator generator, const SourceContext& context)
      : generator_(std::move(generator)), context_(context), strands_(context.share.count) {}

  Discovery discover() override {
    Discovery found{.complete = true};
    for (uint64_t index = 0; index < strands_; ++index) {
      if (context_.share.has(index))
        found.added.push_back(
            std::make_unique<GeneratedSplit>(generator_, Strand{index, strands_}, context_));
    }
    return found;
  }

  std::string name() const override { return generator_.name; }

  std::string save() const override {
    std::string out(1, kStateVersion);
    put_number(out, generator_.origin.seed);
    put_number(out, generator_.origin.time);
    put_number(out, generator_.rows);
    if (strands_ > 1) put_number(out, strands_);
    return out;
  }

  std::string merge(std::span<const std::string_view> saved) const override {
    return std::string(saved[0]);
  }

  void restore(std::string_view saved, ProgressByKey& splits, bool) override {
    ByteReader in(saved);
    in.expect_version(kStateVersion);
    generator_.origin.seed = in.number();
    generator_.origin.time = in.number();
    const uint64_t rows = in.number();
    strands_ = in.done() ? 1 : in.number();
    if (strands_ > 1 && generator_.rows_per_second) {
      throw RunError(generator_.name + " was read by several readers, and cannot go on at a pace",
                     "give it its old options, or drop its state");
    }
    bool has_finished = false;
    for (uint64_t index = 0; index < strands_; ++index) {
      const auto progress = splits.find(Strand{index, strands_}.key_in(generator_));
      if (progress == splits.end()) continue;
      has_finished |= progress->second.finished;
      if (!context_.share.has(index)) splits.erase(progress);
    }
    if (!has_finished || std::exchange(generator_.rows, rows) <= rows) return;
    context_.warn(fmt::format(
        "{} had ended after {}, and makes no more\n  hint: start again with a new --state folder",
        generator_.name, counted(rows, "row")));
  }

 private:
  static constexpr uint8_t kStateVersion = 1;

  Generator generator_;
  const SourceContext& context_;
  uint64_t strands_;  // As many as it had readers at its first start.
};

}  // namespace

std::unique_ptr<Source> make_generated_source(Generator generator, const SourceContext& context) {
  if (context.sample && generator.rows_per_second) {
    generator.rows_per_second = context.sample->rows_per_second;
    if (context.sample->is_flat_out) generator.rows_per_second.reset();
    generator.origin.time = context.task.scheduler().clock().now();
    generator.first_row = 0;
  }
  return std::make_unique<GeneratedSource>(std::move(generator), context);
}

}  // namespace weir
