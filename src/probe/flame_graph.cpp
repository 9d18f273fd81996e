#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "base/hash.h"
#include "base/markup.h"
#include "base/text.h"
#include "probe/views.h"

namespace weir::probe {
namespace {

constexpr double kWidth = 1'400, kRowHeight = 16, kCharacterWidth = 6.7, kNarrowest = 0.5;

struct Box {
  uint64_t samples = 0;
  std::map<std::string, Box> children;
};

// The end of a name says more than its package does.
std::string label_for(std::string_view name, double width) {
  const auto room = static_cast<size_t>(width / kCharacterWidth);
  if (room < 5) return {};
  return name.size() < room
             ? std::string(name)
             : ".." + std::string(name.substr(character_start(name, name.size() - room + 3)));
}

// It grows downwards, so that the operations are at the top.
class Painter {
 public:
  explicit Painter(uint64_t samples) : samples_(static_cast<double>(samples)) {}

  void paint(const std::string& name, const Box& box, double left, size_t row, int hue) {
    const double share = static_cast<double>(box.samples) / samples_;
    const double width = kWidth * share, top = kRowHeight * static_cast<double>(row);
    if (width < kNarrowest) return;
    rows_ = std::max(rows_, row + 1);
    if (row == 1)
      hue = name == side_name(Operation::Side::Application) ? 25
            : name == side_name(Operation::Side::Engine)    ? 205
                                                            : 120;
    svg_ += fmt::format(
        R"svg(<g><title>{}: {}, {:.1f}%</title><rect x="{:.1f}" y="{}" width="{:.1f}" height="15" fill="hsl({},{}%,{}%)"/>)svg"
        R"(<text x="{:.1f}" y="{}">{}</text></g>)"
        "\n",
        escape_markup(name), counted(box.samples, "sample"), 100 * share, left, top, width, hue,
        row == 0 ? 0 : 70, 66 + stable_hash(name) % 16, left + 3, top + 11,
        escape_markup(label_for(name, width)));
    for (const auto& [child_name, child] : box.children) {
      paint(child_name, child, left, row + 1, hue);
      left += kWidth * static_cast<double>(child.samples) / samples_;
    }
  }

  std::string picture() const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="monospace" font-size="11">)"
        "\n{}</svg>\n",
        kWidth, kRowHeight * static_cast<double>(rows_), svg_);
  }

 private:
  double samples_;
  size_t rows_ = 1;
  std::string svg_;
};

}  // namespace

std::string as_flame_graph(const Profile& profile, const Attribution& attribution) {
  Box all{attribution.samples};
  for (const auto& [stack, samples] : profile.stacks) {
    Box* box = &all;
    const auto descend = [&, samples = samples](std::string_view name) {
      box = &box->children[std::string(name)];
      box->samples += samples;
    };
    const Operation& operation = attribution.by_stack.at(&stack);
    descend(side_name(operation.side));
    descend(operation.name);
    for (const std::string& frame : stack.frames | std::views::reverse) descend(frame);
  }
  Painter painter(all.samples);
  if (all.samples > 0) painter.paint("all", all, 0, 0, 0);
  return painter.picture();
}

}  // namespace weir::probe
