#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weir/detail/sending.h"
#include "weir/types.h"

namespace weir {

// What elements and adapters send events through. It is valid during the call that is given it.
class Emitter {
 public:
  Emitter(const Emitter&) = delete;

  // Sends a copy to all that reads this element's output of that type. What one instance sends to
  // another arrives in order. It never waits: input is held back while the receivers are full.
  template <typename Event>
  void emit(const Event& event) {
    emit({}, event);
  }

  // The same for a named output, where there are several of one type.
  template <typename Event>
  void emit(std::string_view output, const Event& event) {
    static_assert(!std::is_array_v<Event> && !std::is_pointer_v<Event>,
                  "weir: emit a struct, a number or a std::string, not a pointer or an array");
    for (const detail::OpenOutput& open : outputs_) {
      if (open.type != detail::kTypeId<Event> || open.name != output) continue;
      ++open.emitted;
      for (const auto& reader : open.readers)
        reader.sender->send_typed(event, *reader.buffer, reader.label);
      return;
    }
    fail_on_output(detail::type_name<Event>(), output);
  }

  // The time of day, which a test can set.
  virtual Time now() const = 0;

 protected:
  explicit Emitter(const std::vector<detail::OpenOutput>& outputs) : outputs_(outputs) {}
  ~Emitter() = default;
  [[noreturn]] virtual void fail_on_output(std::string_view type, std::string_view name) const = 0;

 private:
  const std::vector<detail::OpenOutput>& outputs_;
};

// What an element's handlers can do. An element is a plain struct with any of these, in each of
// which the Context may be left out:
//
//   void on(const Event&, Context&)    one for each type of event that it reads
//   void on_create(Context&)           before its first event
//   void on_remove(Context&)           after remove(), and at expiry
//   void on_timer(Time, Context&)      see set_timer()
//   void on_alarm(Time, Context&)      see set_alarm()
//   void on_trigger(Context&)          see ElementRef::trigger_every()
//   void on_end(Context&)              once, when all input has ended
//
// Its fields are its state, and are in every checkpoint. Those that are const, or point to const,
// are settings instead: they come from the prototype, also after a restart.
class Context : public Emitter {
 public:
  // The key of this instance. Several fields are a std::tuple, or a struct with the same parts.
  template <typename Key>
  Key key() const {
    static const std::string signature = detail::key_signature<Key>();
    return detail::unpack_key<Key>(key_bytes(signature));
  }

  // No event from before this time is expected any more. Time::max() once the input has ended.
  virtual Time watermark() const = 0;

  // Has on_timer() called when the watermark reaches `time`. Setting a time twice is setting it
  // once. When the input ends all timers fire, but not those that they set in turn.
  virtual void set_timer(Time time) = 0;
  virtual void cancel_timer(Time time) = 0;

  // The same for on_alarm() and the time of day. Alarms do not outlast the input.
  virtual void set_alarm(Time time) = 0;
  virtual void cancel_alarm(Time time) = 0;

  // Removes this instance, with its timers and alarms, when the handler returns. The key's next
  // event makes a new one.
  virtual void remove() = 0;

 protected:
  using Emitter::Emitter;
  ~Context() = default;
  // Throws if the key has another signature.
  virtual std::string_view key_bytes(std::string_view signature) const = 0;
};

// What an adapter's read() says of its source.
enum class Flow : uint8_t {
  More,  // More is at hand, without waiting.
  Wait,  // Send on what was emitted, and ask again soon.
  End,
};

// An adapter is a plain struct that turns an outside source into events:
//
//   Flow read(AdapterContext&)
//
// It runs on a thread of its own, and may block for a while, unless it has
// `static constexpr bool never_blocks = true`. Its fields are saved between two calls, as an
// element's are, so they should say where to go on.
//
// Adapters and sinks may also have these, which are never called at the same time as another:
//
//   void on_start()                before all else, with the fields as they were saved
//   void on_checkpoint()           just before the fields are saved
//   void on_commit(const T& saved) once they are stored, and again after a restart from there
//   void on_end()                  once, when its input has ended
class AdapterContext : public Emitter {
 public:
  // Moves the watermark: no event from before `time` will follow. With Time::max(), this adapter
  // never holds back the timers of those that read it.
  virtual void advance(Time time) = 0;

 protected:
  using Emitter::Emitter;
  ~AdapterContext() = default;
};

}  // namespace weir
