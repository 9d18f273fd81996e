#include "bench/s4/step_loops.h"

#include "data/key.h"
#include "operators/element/element_operator.h"
#include "operators/element/event_inbox.h"
#include "operators/element/instance_context.h"
#include "runtime/exchange.h"

namespace weir::bench {
namespace {

constexpr size_t kAdapter = 0;
constexpr size_t kElement = 1;

// Sums the time of many short stretches, by the cycle counter.
class Stopwatch {
 public:
  template <typename Work>
  void time(Work work) {
    {
      const MeteredWork timed(meter_);
      work();
    }
    const MeteredWork empty(idle_);
  }
  // Less what it costs to read the counter.
  double ns_per(int64_t count) const {
    return per(static_cast<double>(meter_.cpu_ns() - idle_.cpu_ns()), count);
  }

 private:
  Meter meter_;
  Meter idle_;
};

// Stands in for the adapter's task.
class Sending final : public Emitter {
 public:
  explicit Sending(const EventOutbox& outbox) : Emitter(outbox.outputs()) {}
  Time now() const override { return {}; }

 private:
  [[noreturn]] void fail_on_output(std::string_view type, std::string_view name) const override {
    EventOutbox::fail_on_output(type, name);
  }
};

// A task that can be woken, and has nothing to do.
class Bystander final : public Runnable {
 public:
  using Runnable::Runnable;
  void step() override {}
};

// Every loop gets each parcel as soon as it is made, so that it is in the cache as in a real run.
class Rig {
 public:
  explicit Rig(const KeySequence& sequence)
      : sequence_(sequence),
        events_(sequence.events()),
        expected_(Totals::of(sequence)),
        graph_(weir::detail::graph_of(counter_app(sequence, {}, unused_))),
        spec_(*graph_, kElement) {}

  StepCosts measure() {
    const auto drop = [](const Element&) {};
    costs_.emit_without_key = emit(*graph_->output({kAdapter, 0}).sender, drop);
    costs_.emit = emit(keyed_sender(), drop);
    hash();
    costs_.route_to_one = route(1);
    costs_.route_to_two = route(2);
    hand_over();
    find_create_and_handle();
    deliver_save_and_restore();
    return costs_;
  }

 private:
  const detail::Sender& keyed_sender() const { return *graph_->nodes[kElement].inputs[0].sender; }

  // Returns the cost of emitting alone.
  double emit(const detail::Sender& sender, const std::function<void(const Element&)>& visit) {
    EventOutbox outbox(graph_->nodes[kAdapter].outputs, SIZE_MAX);
    outbox.add_reader(outbox.add_outlet(), 0, sender, 0);
    Sending emitter(outbox);
    Stopwatch watch;
    const std::string* const end = sequence_.keys.data() + sequence_.keys.size();
    for (int64_t pass = 0; pass < sequence_.passes; ++pass) {
      for (const std::string* first = sequence_.keys.data(); first != end;) {
        watch.time([&] {
          const std::string* key = first;
          for (; key != end && !outbox.has_parcel(); ++key)
            emitter.emit(Word<std::string_view>{*key});
          if (key == end) outbox.seal();
          first = key;
        });
        while (const std::optional<Element> parcel = outbox.take()) visit(*parcel);
      }
    }
    return watch.ns_per(events_);
  }

  void hash() {
    Stopwatch watch;
    std::vector<std::string_view> keys;
    std::vector<KeyGroup> groups;
    emit(keyed_sender(), [&](const Element& parcel) {
      keys.clear();
      for_each_event(parcel.events, [&](const PackedEvent& event) { keys.push_back(event.key()); });
      groups.resize(keys.size());
      watch.time([&] { std::ranges::transform(keys, groups.begin(), key_group_of); });
      require(std::ranges::max(groups) < kKeyGroups, "a key has no group");
    });
    costs_.hash = watch.ns_per(events_);
  }

  double route(size_t receivers) {
    std::vector<std::shared_ptr<Channel>> channels;
    channels.reserve(receivers);
    while (channels.size() < receivers)
      channels.push_back(std::make_shared<Channel>(sender_, receiver_, SIZE_MAX));
    Exchange exchange({channels.begin(), channels.end()}, Route::ByKey, meter_);
    Stopwatch watch;
    int64_t received = 0;
    emit(keyed_sender(), [&](const Element& parcel) {
      watch.time([&] { exchange.send(parcel); });
      for (const auto& channel : channels) {
        while (const auto part = channel->poll())
          received += static_cast<int64_t>(part->batch.rows);
      }
      scheduler_.step(0);
    });
    require(received == events_, "an exchange lost events");
    return watch.ns_per(events_);
  }

  void hand_over() {
    Channel channel(sender_, receiver_, SIZE_MAX);
    Stopwatch watch;
    int64_t parcels = 0;
    emit(keyed_sender(), [&](const Element& parcel) {
      watch.time([&] {
        channel.send(parcel);
        scheduler_.step(0);
        parcels += channel.poll().has_value();
      });
    });
    costs_.hand_over = watch.ns_per(events_);
    costs_.hand_over_per_parcel = watch.ns_per(parcels);
  }

  void find_create_and_handle() {
    Instances instances(spec_);
    EventInbox inbox;
    EventOutbox outbox(graph_->nodes[kElement].outputs, SIZE_MAX);
    InstanceContext context(spec_, instances.records, outbox, clock_);
    const std::unique_ptr<detail::Handler> handler = spec_.inlets[0].make_handler();
    Stopwatch finding, creating, handling;
    std::optional<EventInbox::Run> run;
    std::vector<detail::Call> calls;
    emit(keyed_sender(), [&](const Element& parcel) {
      inbox.add(parcel.events);
      while (finding.time([&] { run = inbox.next(instances.records.keys); }), run) {
        // No key is erased, so the new ones have the last slots.
        if (const size_t limit = instances.records.keys.slot_limit(); instances.size() < limit) {
          creating.time([&] {
            while (instances.size() < limit) instances.create(instances.size());
          });
        }
        handling.time([&] {
          calls.resize(run->slots.size());
          for (size_t i = 0; i < calls.size(); ++i)
            calls[i] = {instances.objects.edit(run->slots[i]), run->events[i].value().data(),
                        run->slots[i]};
          handler->handle(calls, context, context);
        });
      }
    });
    Totals totals;
    for (uint32_t slot = 0; slot < instances.size(); ++slot)
      totals.add(instances.records.keys.key(slot), count_in(instances.objects.get(slot)));
    require(totals == expected_, "the counts from the steps are not those of the input");
    costs_.find = finding.ns_per(events_);
    costs_.create = creating.ns_per(events_);
    costs_.create_per_instance = creating.ns_per(expected_.keys);
    costs_.handle = handling.ns_per(events_);
  }

  std::unique_ptr<ElementOperator> new_operator() {
    return make_element(spec_,
                        std::make_shared<EventOutbox>(graph_->nodes[kElement].outputs, SIZE_MAX),
                        {clock_, meter_, 4096});
  }

  void deliver_save_and_restore() {
    const std::unique_ptr<ElementOperator> element = new_operator();
    Stopwatch delivering, freezing, saving, restoring;
    emit(keyed_sender(), [&](const Element& parcel) {
      delivering.time([&] {
        element->push_events(parcel.events);
        while (element->pull()) {
        }
      });
    });
    FrozenState frozen;
    freezing.time([&] { frozen = element->freeze(); });
    std::vector<StateLayer> layers(1);
    saving.time([&] { layers[0] = capture(frozen); });
    size_t bytes = 0;
    for (const StoredBlock& block : layers[0]) bytes += block.read().size();
    StateImage image;
    image.add_instance(std::move(layers));
    const std::unique_ptr<ElementOperator> restored = new_operator();
    restoring.time([&] { restored->restore(image); });
    check(*restored);
    costs_.deliver = delivering.ns_per(events_);
    costs_.freeze_per_checkpoint = freezing.ns_per(1);
    costs_.save_per_instance = saving.ns_per(expected_.keys);
    costs_.restore_per_instance = restoring.ns_per(expected_.keys);
    costs_.saved_bytes_per_instance = per(static_cast<double>(bytes), expected_.keys);
  }

  void check(const ElementOperator& element) const {
    std::vector<std::string_view> keys(sequence_.keys.begin(), sequence_.keys.end());
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    Totals totals;
    for (const std::string_view key : keys) totals.add(key, count_in(element.instance(key)));
    require(totals == expected_ && element.instances() == keys.size(),
            "the restored counts are not those of the input");
  }

  static int64_t count_in(const void* instance) {
    return instance ? static_cast<const WordCounter*>(instance)->count : 0;
  }

  Meter meter_;
  const KeySequence& sequence_;
  int64_t events_;
  Totals expected_;
  Totals unused_;  // The app is never run.
  std::shared_ptr<const detail::Graph> graph_;
  ElementSpec spec_;
  SystemClock clock_;
  Scheduler scheduler_{1, clock_};
  Bystander sender_{scheduler_, 0};
  Bystander receiver_{scheduler_, 0};
  StepCosts costs_;
};

}  // namespace

StepCosts drive_steps(const KeySequence& sequence) { return Rig(sequence).measure(); }

}  // namespace weir::bench
