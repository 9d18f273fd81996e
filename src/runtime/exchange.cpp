#include "runtime/exchange.h"

#include <algorithm>

#include "data/key.h"
#include "runtime/events.h"
#include "runtime/loop.h"

namespace weir {
namespace {

Buffer take_events(const char* parcel, std::span<const uint32_t> starts) {
  size_t size = 0;
  for (const uint32_t start : starts) size += PackedEvent(parcel + start).bytes().size();
  Buffer taken(size);
  char* out = taken.data();
  for (const uint32_t start : starts) {
    const std::string_view event = PackedEvent(parcel + start).bytes();
    out = detail::put_bytes(out, event.data(), event.size());
  }
  return taken;
}

}  // namespace

bool Exchange::has_credit() const {
  if (aside_ && !aside_->has_credit()) return false;
  // Markers are never shed, so even they must not pile up without end.
  if (link_.sheds) return std::ranges::none_of(channels_, &Outbound::is_far_overdrawn);
  return std::ranges::all_of(channels_, &Outbound::has_credit);
}

bool Exchange::is_closed() const { return std::ranges::all_of(channels_, &Outbound::is_closed); }

void Exchange::send(const Element& element) {
  const bool ends_epoch = element.is(Element::Kind::Barrier) || element.is(Element::Kind::End);
  if (aside_ && (element.is_aside || ends_epoch)) send_aside(element);
  const bool is_wanted = element.is(Element::Kind::Rows) ? element.outlet == link_.outlet
                                                         : ends_epoch || !link_.is_feedback;
  if (!is_wanted || element.is_aside || is_closed()) return;
  const MeteredWork work(*meter_);
  meter_->rows_in.add(element.batch.rows);
  if (element.events) return send_events(element);
  meter_->rows_out.add(element.batch.rows);
  if (!element.is(Element::Kind::Rows) || channels_.size() == 1) {
    for (const auto& channel : channels_) channel->send(element);
  } else if (route_ == Route::ToMaker) {
    channels_[element.maker % channels_.size()]->send(element);
  } else {
    send_by_key(element);
  }
}

void Exchange::send_aside(Element element) {
  element.is_aside = false;
  aside_->send(std::move(element));
}

void Exchange::send_by_key(const Element& element) {
  const Batch& batch = element.batch;
  const auto keys = batch.columns[0]->values<StringView>();
  const size_t owners = rows_.size();
  for (uint32_t row = 0; row < keys.size(); ++row) {
    rows_[owner_of(key_group_of(keys[row].view()), owners)].push_back(row);
  }
  for (size_t owner = 0; owner < rows_.size(); ++owner) {
    if (rows_[owner].empty()) continue;
    const bool gets_all = rows_[owner].size() == batch.rows;
    Element part = Element::rows(gets_all ? batch : batch.take(rows_[owner]));
    part.born_ns = element.born_ns;
    channels_[owner]->send(std::move(part));
    rows_[owner].clear();
  }
}

void Exchange::send_events(const Element& parcel) {
  if (channels_.size() == 1) return send_parcel(*channels_[0], parcel);
  const char* const first = parcel.events.data();
  const size_t owners = rows_.size();
  for_each_event(parcel.events, [&](const PackedEvent& event) {
    const auto start = static_cast<uint32_t>(event.bytes().data() - first);
    if (!event.is_broadcast())
      return rows_[owner_of(key_group_of(event.key()), owners)].push_back(start);
    for (std::vector<uint32_t>& starts : rows_) starts.push_back(start);
  });
  for (size_t owner = 0; owner < owners; ++owner) {
    std::vector<uint32_t>& starts = rows_[owner];
    if (starts.empty()) continue;
    const bool gets_all = starts.size() == parcel.batch.rows;
    Element part = gets_all ? parcel : Element::parcel(take_events(first, starts), starts.size());
    part.born_ns = parcel.born_ns;
    send_parcel(*channels_[owner], std::move(part));
    starts.clear();
  }
}

void Exchange::send_parcel(Outbound& channel, Element parcel) {
  const auto count = static_cast<int64_t>(parcel.batch.rows);
  if (link_.sheds && !channel.has_credit()) {
    meter_->shed_rows.add(count);
    return;
  }
  parcel.is_in_loop = link_.loop != nullptr;
  if (link_.loop) link_.loop->hold();
  channel.send(std::move(parcel));
  meter_->rows_out.add(count);
}

}  // namespace weir
