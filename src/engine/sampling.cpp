#include "engine/sampling.h"

namespace weir {
namespace {

class SpiedStage final : public Stage {
 public:
  SpiedStage(std::unique_ptr<Stage> stage, size_t index, Sampling::Spy spy)
      : stage_(std::move(stage)), index_(index), spy_(std::move(spy)) {}

  void accept(Element element) override {
    if (element.batch.rows > 0) spy_(index_, Sampling::Side::Input, element);
    stage_->accept(std::move(element));
  }

  std::optional<Element> pull() override {
    std::optional<Element> element = stage_->pull();
    if (element && element->batch.rows > 0) spy_(index_, Sampling::Side::Output, *element);
    return element;
  }

  bool has_room() const override { return stage_->has_room(); }
  bool is_sated() const override { return stage_->is_sated(); }
  FrozenState freeze() override { return stage_->freeze(); }

 private:
  std::unique_ptr<Stage> stage_;
  size_t index_;
  Sampling::Spy spy_;
};

}  // namespace

std::unique_ptr<Stage> spied_on(std::unique_ptr<Stage> stage, size_t index, Sampling::Spy spy) {
  return std::make_unique<SpiedStage>(std::move(stage), index, std::move(spy));
}

}  // namespace weir
