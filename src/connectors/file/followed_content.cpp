#include "connectors/file/followed_content.h"

#include <algorithm>

#include "connectors/file/decompress.h"

namespace weir {
namespace {

// After this long without growth, a live or rotated file's writer is taken to be gone.
constexpr int64_t kWriterGoneNs = 60'000 * kNanosPerMilli;
constexpr int64_t kLeastSettleNs = 2'000 * kNanosPerMilli;

}  // namespace

FollowedContent::FollowedContent(int64_t interval_ms, bool is_the_path, const FollowedFile& file,
                                 Storage& storage, const FileReading& reading)
    : info_(file.info),
      file_(std::make_shared<OpenFile>(storage, info_)),
      following_(std::make_shared<Following>(reading.unpacking)),
      window_(reading.unpacking.unpack(stream_of(file_, following_)), reading.context),
      context_(reading.context),
      is_the_path_(is_the_path),
      // A compressed file that is half copied ends in half a line.
      settle_ns_(std::max(has_compressed_name(info_.path) ? kWriterGoneNs : kLeastSettleNs,
                          2 * interval_ms * kNanosPerMilli)),
      is_live_(file.is_live || is_the_path || info_.size == 0),
      is_listed_(file.is_listed),
      // So the files that an earlier run finished are not even opened.
      has_more_(!file.is_drained || info_.size != file.mark.end()) {
  following_->set_mark(file.mark);
  if (!has_more_) following_->offset = info_.size;
}

FollowedFile FollowedContent::state() const {
  const FileMark mark = following_->mark();
  const bool is_drained = !has_more_ && !window_.is_reading() && following_->offset == mark.end() &&
                          window_.released() >= window_.available();
  return {info_, mark, is_live_, is_listed_, is_drained};
}

void FollowedContent::open_at(const std::string& path) {
  file_->renamed_to(path);
  file_->open();
}

bool FollowedContent::observe(const FileInfo* info, int64_t now_ns) {
  const bool was_settled = has_settled();
  last_look_ns_ = now_ns;
  if (!quiet_since_ns_ && !changed_ && !has_more_) quiet_since_ns_ = now_ns;
  const bool was_listed = std::exchange(is_listed_, info != nullptr);
  if (!info) {
    // One look can miss a file that is being renamed.
    if (!was_listed && (!file_->if_open() || quiet_ns() >= kWriterGoneNs)) abandon();
    return changed_ = true;
  }
  if (info->path != info_.path) file_->renamed_to(info->path);
  is_live_ |= info->size != info_.size;
  // A file that could not be opened under its old name has not been read to its size.
  changed_ |= info->modified_ns != info_.modified_ns || info->size != following_->offset;
  info_ = *info;
  return changed_ || has_settled() != was_settled;
}

void FollowedContent::keep_open(bool keep) {
  if (keep == std::exchange(is_kept_open_, keep)) return;
  if (!keep) return file_->close();
  // A failure to open it will come again when it is read.
  Pending<bool>::blocking(context_.task, [file = file_] { return file->open() != nullptr; });
}

uint64_t FollowedContent::unread_bytes() const {
  return info_.size - std::min<uint64_t>(info_.size, following_->offset);
}

Split::Status FollowedContent::request(uint64_t end) {
  const uint64_t before = window_.available();
  if (const std::optional<bool> ran_dry = window_.collect()) has_more_ = !*ran_dry;
  if (window_.available() > before) quiet_since_ns_.reset();
  if (window_.has_ended()) return Split::Status::Finished;
  if ((has_more_ || changed_) && !window_.is_reading() && window_.available() < end) {
    changed_ = false;
    if (following_->is_plain && window_.released() > window_.available()) {
      window_.skip_to_released(stream_of(file_, following_, window_.released()));
    }
    window_.read_towards(end, 0);
  }
  if (has_more_ || window_.is_reading()) return Split::Status::Working;
  return holds_watermark() ? Split::Status::Quiet : Split::Status::Resting;
}

bool FollowedContent::holds_watermark() const {
  if (is_current_log()) return true;
  if (!is_listed_) return false;
  if (context_.idle_timeout_ms) return quiet_ns() < *context_.idle_timeout_ms * kNanosPerMilli;
  return is_live_ && quiet_ns() < kWriterGoneNs;
}

bool FollowedContent::has_settled() const {
  const int64_t wait_ns = std::max(settle_ns_, is_live_ ? kWriterGoneNs : 0);
  return !is_current_log() && !has_more_ && quiet_ns() >= wait_ns;
}

int64_t FollowedContent::quiet_ns() const {
  return last_look_ns_ - quiet_since_ns_.value_or(last_look_ns_);
}

void FollowedContent::park() {
  if (!is_kept_open_ && is_listed_) file_->close();
}

}  // namespace weir
