#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/element.h"
#include "weir/detail/graph.h"

namespace weir {

// A parcel of this size is worth sending.
constexpr size_t kParcelBytes = 32 << 10;

// Makes parcels of what one instance of an element or an adapter emits. An outlet leads to one
// reader, and carries all that it takes from here in the order of emitting. One thread at a time.
class EventOutbox {
 public:
  // The outputs outlive it. It refuses to hold more than `most_bytes`.
  EventOutbox(const std::vector<detail::GraphOutput>& outputs, size_t most_bytes);
  ~EventOutbox();

  // Assembly, before the first event. The first returns the outlet's number.
  uint32_t add_outlet();
  void add_reader(uint32_t outlet, size_t output, const detail::Sender& sender, uint16_t label);

  // What an Emitter needs.
  const std::vector<detail::OpenOutput>& outputs() const { return outputs_; }
  [[noreturn]] static void fail_on_output(std::string_view type, std::string_view name);

  // A full parcel is waiting, so it is time to stop and take it.
  bool has_parcel() const { return !parcels_.empty(); }
  // From now on it sets the flag whenever one becomes full.
  void announce_parcels(bool& flag) { announcement_ = &flag; }
  // Makes parcels of all that was emitted so far.
  void seal();
  std::optional<Element> take();
  // Of the parcels that wait.
  size_t bytes() const { return parcel_bytes_; }

 private:
  class Outlet;

  std::vector<detail::OpenOutput> outputs_;
  std::vector<std::unique_ptr<Outlet>> outlets_;
  std::deque<Element> parcels_;
  size_t parcel_bytes_ = 0;
  size_t most_bytes_;
  bool* announcement_ = nullptr;
};

}  // namespace weir
