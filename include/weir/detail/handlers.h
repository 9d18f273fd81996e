#pragma once

#include <memory>
#include <span>

#include "weir/context.h"

// The calls from the engine into an element.
namespace weir::detail {

struct Call {
  void* instance;
  const char* packed;
  uint32_t slot;  // The engine's number for the instance.
};

// What the engine knows and asks of calls while they are made.
struct Cursor {
  uint32_t slot = UINT32_MAX;
  bool needs_attention = false;
};

// Unpacks events of one type and gives them to instances. One worker owns it.
class Handler {
 public:
  virtual ~Handler() = default;
  // Makes the calls in turn, until one needs attention. Returns how many it has made.
  virtual size_t handle(std::span<const Call> calls, Cursor& cursor, Context& context) = 0;
};
using MakeHandler = std::unique_ptr<Handler> (*)();

// Stands for a number only where that would be narrowed.
template <typename Number>
struct Narrowed {
  template <typename To>
    requires(std::is_arithmetic_v<To> && !requires(Number n) { To{n}; })
  operator To() const;
};

template <typename T, typename Event>
concept Handles =
    requires(T t, Event e, Context& c) { t.on(e, c); } || requires(T t, Event e) { t.on(e); };

// Whether its only handler for a number would lose some of it.
template <typename T, typename Event>
concept Narrows =
    std::is_arithmetic_v<Event> && requires { &T::on; } && Handles<T, Narrowed<Event>>;

template <typename T, typename Event>
class HandlerOf final : public Handler {
  static_assert(!Narrows<T, Event>,
                "weir: this handler's parameter cannot hold every event; give it their type");

 public:
  static std::unique_ptr<Handler> make() { return std::make_unique<HandlerOf>(); }

  size_t handle(std::span<const Call> calls, Cursor& cursor, Context& context) override {
    size_t made = 0;
    for (const Call& call : calls) {
      cursor.slot = call.slot;
      unpack(call.packed, event_);
      give(*static_cast<T*>(call.instance), event_, context);
      ++made;
      if (cursor.needs_attention) break;
    }
    return made;
  }

 private:
  static void give(T& element, const Event& event, Context& context) {
    if constexpr (requires { element.on(event, context); }) {
      element.on(event, context);
    } else if constexpr (requires { element.on(event); }) {
      element.on(event);
    } else {
      static_assert(kNever<T>,
                    "weir: this element has no handler for this event; give it "
                    "`void on(const Event&, weir::Context&)`");
    }
  }

  Event event_{};  // Kept, so that its strings and vectors are allocated once.
};

// Stands between a query and the elements that read it, to key its rows.
struct Relay {
  template <typename Event>
  void on(const Event& event, Context& context) {
    context.emit(event);
  }
};

// Each is null if the element lacks it. Only timers and alarms look at the time.
struct Hooks {
  using Hook = void (*)(void* instance, Time time, Context& context);

  Hook on_create = nullptr;
  Hook on_remove = nullptr;
  Hook on_timer = nullptr;
  Hook on_alarm = nullptr;
  Hook on_trigger = nullptr;
  Hook on_end = nullptr;
};

// The arguments are those before the Context. A member that has the name but cannot be called so is
// refused, since it would otherwise never run.
#define WEIR_HOOK(name, signature, ...)                                                            \
  if constexpr (requires(T t, Time time, Context& c) { t.name(__VA_ARGS__ __VA_OPT__(, ) c); }) {  \
    hooks.name = [](void* t, [[maybe_unused]] Time time, Context& c) {                             \
      static_cast<T*>(t)->name(__VA_ARGS__ __VA_OPT__(, ) c);                                      \
    };                                                                                             \
  } else if constexpr (requires(T t, Time time) { t.name(__VA_ARGS__); }) {                        \
    hooks.name = [](void* t, [[maybe_unused]] Time time, Context&) {                               \
      static_cast<T*>(t)->name(__VA_ARGS__);                                                       \
    };                                                                                             \
  } else {                                                                                         \
    static_assert(!requires { &T::name; }, "weir: write this hook as `void " #name signature "`"); \
  }

template <typename T>
Hooks hooks_of() {
  Hooks hooks;
  WEIR_HOOK(on_create, "(weir::Context&)")
  WEIR_HOOK(on_remove, "(weir::Context&)")
  WEIR_HOOK(on_timer, "(weir::Time, weir::Context&)", time)
  WEIR_HOOK(on_alarm, "(weir::Time, weir::Context&)", time)
  WEIR_HOOK(on_trigger, "(weir::Context&)")
  WEIR_HOOK(on_end, "(weir::Context&)")
  return hooks;
}

#undef WEIR_HOOK

}  // namespace weir::detail
