#include "runtime/source.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"

namespace weir {
namespace {

class FixedSource final : public Source {
 public:
  explicit FixedSource(std::vector<std::unique_ptr<Split>> splits) : splits_(std::move(splits)) {}

  Discovery discover() override { return {.added = std::move(splits_), .complete = true}; }
  std::string name() const override { return {}; }

 private:
  std::vector<std::unique_ptr<Split>> splits_;
};

}  // namespace

PlaceNamer Split::place_namer() const {
  return [name = name()](uint64_t line) { return name + ":" + std::to_string(line + 1); };
}

bool SplitShare::has(std::string_view key) const {
  const uint64_t hash = stable_hash(key);
  const auto place = std::ranges::lower_bound(listed, hash);
  return has(place != listed.end() && *place == hash ? place - listed.begin() : hash);
}

std::string Source::merge(std::span<const std::string_view>) const {
  throw RunError("the table was read on several nodes, and cannot go on with one reader",
                 "give it its old options, or drop its state");
}

std::unique_ptr<Source> make_fixed_source(std::vector<std::unique_ptr<Split>> splits) {
  return std::make_unique<FixedSource>(std::move(splits));
}

}  // namespace weir
