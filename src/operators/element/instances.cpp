#include "operators/element/instances.h"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "base/error.h"
#include "data/bytes.h"
#include "data/column_builder.h"
#include "data/shape_change.h"
#include "data/user_object.h"
#include "runtime/events.h"
#include "runtime/loop_input.h"
#include "state/misfit.h"
#include "state/save_keys.h"

namespace weir {
namespace {

constexpr uint8_t kVersion = 1;

enum Stored { kKey, kValue, kHasEnded, kUntriggered, kLastUse, kTimers, kAlarms };

std::span<const Type> stored_types() {
  static const Type kTypes[] = {Type::bytes(),  Type::bytes(), Type::bigint(), Type::bigint(),
                                Type::bigint(), Type::bytes(), Type::bytes()};
  return kTypes;
}

// The version, the watermark, the shape of an instance, and that of each input's events.
std::string common_of(const ElementSpec& spec, Timestamp watermark) {
  std::string common(1, kVersion);
  put_number(common, watermark);
  put_text(common, encode_shape(spec.state->shape));
  for (const ElementSpec::Inlet& inlet : spec.inlets) put_text(common, encode_shape(inlet.event));
  return common;
}

Batch rows_of(const InstanceRecords& records, const ObjectStore::Frozen& objects, Slots slots) {
  std::vector<ColumnBuilder> columns;
  for (const Type& type : stored_types()) columns.emplace_back(type, slots.size());
  std::string bytes;
  const auto add_times = [&](Stored column, const TimerTable& table, uint32_t slot) {
    bytes.clear();
    table.for_each(slot, [&](Timestamp time) { put_number(bytes, time); });
    columns[column].append_string(bytes);
  };
  for (const uint32_t slot : slots) {
    bytes.clear();
    objects(slot, bytes);
    if (bytes.size() > INT32_MAX) {
      throw RunError("an instance of an element takes over 2 GB, and cannot be saved",
                     "spread its state over several keys");
    }
    columns[kValue].append_string(bytes);
    columns[kHasEnded].append<int64_t>((records.flags[slot] & InstanceRecords::kHasEnded) != 0);
    columns[kUntriggered].append<int64_t>(records.untriggered_of(slot));
    columns[kLastUse].append(records.uses.stamp(slot));
    add_times(kTimers, records.timers, slot);
    add_times(kAlarms, records.alarms, slot);
  }
  Batch rows{slots.size(), {records.keys.keys(slots)}};
  for (ColumnBuilder& column : std::span(columns).subspan(kValue))
    rows.columns.push_back(column.finish());
  return rows;
}

}  // namespace

void* Instances::create(uint32_t slot) {
  void* object = objects.create(slot);
  records.flags.reserve(slot + size_t{1});
  records.flags.edit(slot) = InstanceRecords::kExists;
  if (spec_.hooks.on_trigger) records.untriggered.reserve(slot + size_t{1});
  ++size_;
  return object;
}

void Instances::destroy(uint32_t slot) {
  objects.destroy(slot);
  records.flags.edit(slot) = 0;
  if (records.untriggered_of(slot) > 0) records.untriggered.edit(slot) = 0;
  records.uses.forget(slot);
  records.timers.clear(slot);
  records.alarms.clear(slot);
  destroyed_.push_back(slot);
  --size_;
}

void Instances::release_keys() {
  if (destroyed_.empty()) return;
  std::erase_if(destroyed_, [&](uint32_t slot) { return exists(slot); });
  std::ranges::sort(destroyed_);
  destroyed_.erase(std::unique(destroyed_.begin(), destroyed_.end()), destroyed_.end());
  records.keys.erase(destroyed_);
  destroyed_.clear();
}

FrozenState Instances::freeze() {
  return [common = common_of(spec_, records.watermark),
          records = std::make_shared<const InstanceRecords>(records), objects = objects.freeze(),
          changed = records.keys.take_changes()](StateWriter& out) {
    out.add_common(common);
    save_keys(out, records->keys, *changed,
              [&](Slots slots) { out.add_rows(rows_of(*records, objects, slots)); });
  };
}

class Instances::Restorer {
 public:
  Restorer(Instances& instances, const StateImage& image, Timestamp now)
      : instances_(instances), spec_(instances.spec_), now_(now) {
    Timestamp& watermark = instances.records.watermark = kEndOfTime;
    for (const std::string& common : image.common) {
      ByteReader in(common);
      in.expect_version(kVersion);
      watermark = std::min(watermark, in.number());
      if (state_) continue;
      state_.emplace(decode_shape(in.text()), spec_.state->shape,
                     UserObject(*spec_.state).packed());
      while (!in.done()) events_.push_back(decode_shape(in.text()));
    }
    if (!state_) watermark = kNoWatermark;
  }

  void add_instances(const Batch& rows) {
    if (!state_) ByteReader::damaged();
    if (!state_->obstacle().empty()) refuse(state_->obstacle());
    InstanceRecords& records = instances_.records;
    records.keys.find_or_add(rows.columns[kKey]->values<StringView>(), slots_);
    for (size_t row = 0; row < rows.rows; ++row) {
      const uint32_t slot = slots_[row];
      const auto number = [&](Stored column) {
        return rows.columns[column]->values<int64_t>()[row];
      };
      if (instances_.exists(slot)) ByteReader::damaged();
      const std::string_view packed = state_->apply(rows.columns[kValue]->string_at(row));
      spec_.state->load(instances_.create(slot), packed.data());
      if (number(kHasEnded) != 0) records.flags.edit(slot) |= InstanceRecords::kHasEnded;
      if (spec_.hooks.on_trigger) records.untriggered.edit(slot) = number(kUntriggered);
      if (instances_.expires()) {
        number(kLastUse) > 0 ? records.uses.restore(slot, number(kLastUse))
                             : records.uses.touch(slot, now_);
      }
      add_times(rows.columns[kTimers]->string_at(row), slot, records.timers, spec_.hooks.on_timer,
                "on_timer");
      add_times(rows.columns[kAlarms]->string_at(row), slot, records.alarms, spec_.hooks.on_alarm,
                "on_alarm");
    }
  }

  // An event has no prototype to fill a new field from, so its input must be as it was.
  Buffer parcel_of(const Batch& rows) {
    std::string parcel;
    for (size_t row = 0; row < rows.rows; ++row) {
      const auto input = static_cast<size_t>(rows.columns[1]->values<int64_t>()[row]);
      const std::string_view key = rows.columns[0]->string_at(row);
      if (input >= events_.size() || key.size() > PackedEvent::Head::kMostKeyBytes)
        ByteReader::damaged();
      if (input >= spec_.inlets.size() || spec_.inlets[input].event != events_[input]) {
        refuse(fmt::format(
            "events were on their way round to its input number {}, which has changed", input + 1));
      }
      const std::string_view value = rows.columns[2]->string_at(row);
      check_packed(value, events_[input]);
      const PackedEvent::Head head{static_cast<uint32_t>(value.size()),
                                   static_cast<uint16_t>(key.size()), static_cast<uint16_t>(input)};
      parcel.append(reinterpret_cast<const char*>(&head), sizeof head).append(key).append(value);
    }
    Buffer events(parcel.size());
    std::ranges::copy(parcel, events.data());
    return events;
  }

 private:
  void add_times(std::string_view times, uint32_t slot, TimerTable& table, detail::Hooks::Hook hook,
                 std::string_view name) const {
    if (!times.empty() && !hook)
      refuse(fmt::format("instances wait for {}(), which is gone", name));
    for (ByteReader in(times); !in.done();) table.set(slot, in.number());
  }

  [[noreturn]] void refuse(std::string_view why) const {
    refuse_saved_state(spec_.title, why, spec_.state_label, spec_.place);
  }

  Instances& instances_;
  const ElementSpec& spec_;
  Timestamp now_;
  std::optional<ShapeChange> state_;
  std::vector<detail::Shape> events_;
  std::vector<uint32_t> slots_;
};

std::vector<Buffer> Instances::restore(const StateImage& image, size_t index, size_t count,
                                       Timestamp now) {
  Restorer restorer(*this, image, now);
  std::vector<Buffer> parcels;
  const auto types_of = [](StateTable table) {
    if (table > kFeedbackTable) ByteReader::damaged();
    return table == kFeedbackTable ? feedback_types() : stored_types();
  };
  image.read_tables(index, count, types_of, [&](StateTable table, const Batch& rows) {
    if (table == kFeedbackTable) return parcels.push_back(restorer.parcel_of(rows));
    restorer.add_instances(rows);
  });
  objects.measure(SIZE_MAX);
  return parcels;
}

}  // namespace weir
