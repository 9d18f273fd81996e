#pragma once

#include <memory>
#include <optional>

#include "connectors/file/file_reading.h"
#include "connectors/file/stream_content.h"

namespace weir {

// What is known of a followed file, and kept in a checkpoint.
struct FollowedFile {
  FileInfo info;  // As it was last listed.
  FileMark mark;
  bool is_live = false;
  bool is_listed = true;
  bool is_drained = false;  // Every row in the marked bytes has been delivered.
};

// A file that may grow. It is read whenever its watcher has seen it change.
//
// A file that was seen to grow, or is empty, is live: someone is writing it. It is waited for
// much longer than one that appeared whole, both for its last line and by the watermark.
class FollowedContent final : public Content {
 public:
  // `is_the_path` says that the table follows this one file, and not a folder or a glob.
  FollowedContent(int64_t interval_ms, bool is_the_path, const FollowedFile& file, Storage& storage,
                  const FileReading& reading);

  // Takes the result of a look at the path: null if the file was not there. Returns whether
  // there may be something to do.
  bool observe(const FileInfo* info, int64_t now_ns);
  void keep_open(bool keep);
  // Opens a file that has left the path, where it is now. Blocks.
  void open_at(const std::string& path);
  // Makes it end once what is there has been read.
  void abandon() { following_->abandoned = true; }

  FollowedFile state() const;
  const FileInfo& info() const { return info_; }
  bool is_listed() const { return is_listed_; }
  bool has_ended() const { return window_.has_ended(); }
  uint64_t unread_bytes() const;

  Split::Status request(uint64_t end) override;
  uint64_t available() const override { return window_.available(); }
  Loader loader(uint64_t begin, uint64_t end) override { return window_.loader(begin, end); }
  void release(uint64_t offset) override { window_.release(offset); }
  bool has_settled() const override;
  bool was_cut_off() const override { return following_->rewritten; }
  int64_t quiet_ns() const override;
  void park() override;

 private:
  bool is_current_log() const { return is_the_path_ && is_listed_; }
  bool holds_watermark() const;

  FileInfo info_;
  std::shared_ptr<OpenFile> file_;
  std::shared_ptr<Following> following_;
  StreamWindow window_;
  const SourceContext& context_;
  bool is_the_path_;
  int64_t settle_ns_;

  bool is_live_;
  bool is_listed_;
  bool is_kept_open_ = false;
  bool changed_ = false;  // Since the last read began.
  bool has_more_;         // The last read did not reach the end.
  std::optional<int64_t> quiet_since_ns_;
  int64_t last_look_ns_ = 0;
};

}  // namespace weir
