#pragma once

#include <memory>
#include <vector>

#include "runtime/input.h"
#include "runtime/watermark_merger.h"

namespace weir {

// Merges channels, or other gates, into one input: watermarks are combined, barriers are aligned,
// and End comes when all have ended. The channels with the lowest watermark go first. Among one
// operator's instances the others wait even if those are empty, so that windows stay in order of
// time and each row meets the very watermark that it followed.
class InputGate final : public Input {
 public:
  InputGate(std::vector<std::shared_ptr<Input>> channels, Senders senders);

  std::optional<Element> poll() override;
  void close() override;

 private:
  enum class Status { Open, AtBarrier, Ended };

  std::optional<Element> receive_from(size_t& input);
  std::optional<Element> receive_in_turn(size_t& input, bool ahead);
  std::optional<Element> aligned_marker();

  std::vector<std::shared_ptr<Input>> channels_;
  Senders senders_;
  std::vector<Status> statuses_;
  WatermarkMerger merger_;
  bool merger_has_news_ = false;
  size_t next_input_ = 0;
  int64_t barrier_ = 0;
  int64_t born_ns_ = 0;  // Of the last watermark.
};

}  // namespace weir
