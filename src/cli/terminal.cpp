#include "cli/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "base/io_error.h"
#include "base/local_storage.h"
#include "base/text.h"
#include "formats/table_encoder.h"

namespace weir {
namespace {

constexpr std::string_view kEraseLine = "\x1B[K";
constexpr std::string_view kEraseBelow = "\x1B[J";
constexpr std::string_view kStopWrapping = "\x1B[?7l";
constexpr std::string_view kWrap = "\x1B[?7h";

bool is_capable_terminal(int descriptor) {
  const char* type = std::getenv("TERM");
  return isatty(descriptor) != 0 && (!type || std::string_view(type) != "dumb");
}

ScreenSize size_of(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return {};
  return {size.ws_row, size.ws_col};
}

std::string dimmed(std::string_view line) { return fmt::format("\x1B[2m{}\x1B[0m", line); }

}  // namespace

std::string printable_lines(std::string_view text) {
  std::string out;
  while (true) {
    const size_t end = text.find_first_of("\n\t");
    out += printable(text.substr(0, end));
    if (end == text.npos) return out;
    out += text[end];
    text.remove_prefix(end + 1);
  }
}

Terminal::Terminal()
    : output_(borrow_descriptor(STDOUT_FILENO)),
      errors_(borrow_descriptor(STDERR_FILENO)),
      can_show_status_(is_capable_terminal(STDERR_FILENO)),
      can_show_frame_(is_capable_terminal(STDOUT_FILENO)),
      output_is_terminal_(isatty(STDOUT_FILENO) != 0) {}

void Terminal::append(std::string_view bytes) {
  const std::lock_guard output_lock(output_mutex_);
  if (!output_is_terminal_) return output_->append(bytes);
  const std::lock_guard screen_lock(screen_mutex_);
  erase();
  output_->append(printable_lines(bytes));
  draw();
}

bool Terminal::print(std::string_view bytes) {
  try {
    append(bytes);
    return true;
  } catch (const std::system_error& cause) {
    if (cause.code() == std::errc::broken_pipe) return false;
    throw io_error("write to", "standard output", cause);
  }
}

bool Terminal::output_is_closed() const {
  pollfd request{STDOUT_FILENO, 0, 0};
  return poll(&request, 1, 0) > 0 && (request.revents & (POLLERR | POLLHUP)) != 0;
}

void Terminal::tell(std::string_view lines) {
  const std::lock_guard lock(screen_mutex_);
  erase();
  write_quietly(*errors_, lines);
  draw();
}

void Terminal::show_status(std::string_view line) {
  const std::lock_guard lock(screen_mutex_);
  if (line.empty()) erase();
  status_ = line;
  draw();
}

// One row is the status line's. Writing to the last column would leave the cursor in doubt.
ScreenSize Terminal::frame_size() {
  const ScreenSize screen = size_of(STDOUT_FILENO);
  return {screen.rows - 1, screen.columns - 1};
}

void Terminal::show_frame(std::vector<std::string> lines) {
  const std::lock_guard lock(screen_mutex_);
  if (lines.empty()) erase();
  frame_ = std::move(lines);
  draw();
}

void Terminal::erase() {
  if (!frame_.empty()) return write_quietly(*output_, fmt::format("\r{}", kEraseBelow));
  if (!status_.empty()) write_quietly(*errors_, fmt::format("\r{}", kEraseLine));
}

// The cursor is left at the start of what was drawn. So erasing needs no count of lines, which a
// resized screen would have folded, and a pipeline's last command writes over them.
void Terminal::draw() {
  if (frame_.empty()) {
    if (status_.empty()) return;
    const std::string line = cut_to_width(status_, size_of(STDERR_FILENO).columns - 1);
    return write_quietly(*errors_, fmt::format("\r{}{}\r", dimmed(line), kEraseLine));
  }
  const ScreenSize room = frame_size();
  const size_t rows = std::min(frame_.size(), room.rows);
  std::string text = fmt::format("\r{}", kStopWrapping);
  for (size_t row = 0; row < rows; ++row) {
    text += fmt::format("{}{}\n", cut_to_width(frame_[row], room.columns), kEraseLine);
  }
  text += fmt::format("{}{}{}\r", dimmed(cut_to_width(status_, room.columns)), kEraseBelow, kWrap);
  if (rows > 0) text += fmt::format("\x1B[{}A", rows);
  write_quietly(*output_, text);
}

void Terminal::write_quietly(WritableFile& file, std::string_view bytes) {
  try {
    file.append(bytes);
  } catch (const std::system_error&) {
    // There is nowhere left to report it, and results matter more than messages.
    status_.clear();
  }
}

}  // namespace weir
