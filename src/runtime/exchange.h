#pragma once

#include <memory>
#include <vector>

#include "runtime/channel.h"
#include "runtime/meter.h"

namespace weir {

class Loop;

// How rows choose among a consumer's instances.
enum class Route {
  ByKey,    // To the owner of the key group. The first column holds encoded keys, or events theirs.
  ToMaker,  // To the instance on the worker that made them, of which each worker has one.
};

// What is special about an exchange that starts at a processing element.
struct EventLink {
  uint32_t outlet = 0;       // It takes only the rows for this one.
  bool sheds = false;        // It drops those for a full channel, and does not wait.
  bool is_feedback = false;  // It carries no watermark.
  Loop* loop = nullptr;      // The cycle that it is part of.
};

// Sends one task's output to the instances of one consumer. All but rows goes to every instance.
class Exchange {
 public:
  Exchange(std::vector<std::shared_ptr<Outbound>> channels, Route route, Meter& meter,
           EventLink link = {})
      : channels_(std::move(channels)),
        route_(route),
        meter_(&meter),
        link_(link),
        rows_(channels_.size()) {}

  // For dead letters. It also gets barriers and the end, and does not keep the sender going.
  void set_aside(std::shared_ptr<Outbound> channel) { aside_ = std::move(channel); }

  bool has_credit() const;
  bool is_closed() const;
  void send(const Element& element);

 private:
  void send_aside(Element element);
  void send_by_key(const Element& element);
  void send_events(const Element& parcel);
  void send_parcel(Outbound& channel, Element parcel);

  std::vector<std::shared_ptr<Outbound>> channels_;
  std::shared_ptr<Outbound> aside_;
  Route route_;
  Meter* meter_;
  EventLink link_;
  std::vector<std::vector<uint32_t>> rows_;  // By channel: row numbers, or where events start.
};

}  // namespace weir
