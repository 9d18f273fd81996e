#include "connectors/catalog.h"

namespace weir {
namespace {

class DiscardingSink final : public Sink {
 public:
  bool has_room() override { return true; }
  void write(const Batch&) override {}
  bool finish(bool) override { return true; }
};

// Takes every column, fully computed, and keeps none.
class Blackhole final : public Connector {
 public:
  std::string_view kind() const override { return "blackhole"; }
  bool is_readable() const override { return false; }
  bool is_writable() const override { return true; }
  bool takes_updates() const override { return true; }
  bool can_be_partitioned() const override { return true; }
  bool writes_through_environment() const override { return true; }

  std::unique_ptr<Sink> open_sink(const WriteRequest&) const override {
    return make_discarding_sink();
  }
};

}  // namespace

std::unique_ptr<Sink> make_discarding_sink() { return std::make_unique<DiscardingSink>(); }

std::unique_ptr<Connector> make_blackhole(const TableDefinition&, OptionReader&) {
  return std::make_unique<Blackhole>();
}

}  // namespace weir
