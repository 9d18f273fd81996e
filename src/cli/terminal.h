#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/storage.h"

namespace weir {

// As printable(), but it keeps newlines and tabs.
std::string printable_lines(std::string_view text);

struct ScreenSize {
  size_t rows = 24;
  size_t columns = 80;

  bool operator==(const ScreenSize&) const = default;
};

// Standard output, which it is as a WritableFile, and standard error, with lines below them that
// are redrawn in place and stay out of the way of both. Safe for any thread.
class Terminal final : public WritableFile {
 public:
  Terminal();

  // On a screen, control characters other than newlines and tabs are spelled as escapes.
  // Requires: no character is cut in two.
  void append(std::string_view bytes) override;
  void sync() override {}
  // As append(), but returns false if the reader has gone, and throws RunError for other failures.
  bool print(std::string_view bytes);
  // Whether standard output is a pipe whose reader has gone.
  bool output_is_closed() const;

  // Writes whole lines to standard error.
  void tell(std::string_view lines);

  bool can_show_status() const { return can_show_status_; }
  // Replaces the status line; an empty one removes it.
  void show_status(std::string_view line);

  bool can_show_frame() const { return can_show_frame_; }
  // The room that a frame has now.
  static ScreenSize frame_size();
  // Replaces the lines above the status line. Requires: they hold no control characters.
  void show_frame(std::vector<std::string> lines);

 private:
  void erase();
  void draw();
  void write_quietly(WritableFile& file, std::string_view bytes);

  std::unique_ptr<WritableFile> output_;
  std::unique_ptr<WritableFile> errors_;
  bool can_show_status_;
  bool can_show_frame_;
  bool output_is_terminal_;

  std::mutex output_mutex_;
  std::mutex screen_mutex_;  // Taken after the other.
  std::vector<std::string> frame_;
  std::string status_;
};

}  // namespace weir
