#pragma once

#include <memory>

#include "weir/context.h"
#include "weir/detail/state.h"

// The calls from the engine into adapters and sinks.
namespace weir::detail {

// Each is null if the struct lacks it.
struct EndpointHooks {
  Flow (*read)(void* instance, AdapterContext& context) = nullptr;
  void (*on_start)(void* instance) = nullptr;
  void (*on_checkpoint)(void* instance) = nullptr;
  void (*on_commit)(void* instance, const void* saved) = nullptr;
  void (*on_end)(void* instance) = nullptr;
  bool never_blocks = false;
};

#define WEIR_HOOK(name)                                                                    \
  if constexpr (requires(T t) { t.name(); }) {                                             \
    hooks.name = [](void* t) { static_cast<T*>(t)->name(); };                              \
  } else {                                                                                 \
    static_assert(!requires { &T::name; }, "weir: write this hook as `void " #name "()`"); \
  }

template <typename T>
EndpointHooks endpoint_hooks() {
  EndpointHooks hooks;
  WEIR_HOOK(on_start)
  WEIR_HOOK(on_checkpoint)
  WEIR_HOOK(on_end)
  if constexpr (requires(T t, const T& saved) { t.on_commit(saved); }) {
    hooks.on_commit = [](void* t, const void* saved) {
      static_cast<T*>(t)->on_commit(*static_cast<const T*>(saved));
    };
  } else {
    static_assert(
        !requires { &T::on_commit; },
        "weir: write this hook as `void on_commit(const ThisStruct& saved)`");
  }
  if constexpr (requires { T::never_blocks; }) hooks.never_blocks = T::never_blocks;
  return hooks;
}

#undef WEIR_HOOK

template <typename T>
EndpointHooks adapter_hooks() {
  EndpointHooks hooks = endpoint_hooks<T>();
  if constexpr (requires(T t, AdapterContext& context) {
                  { t.read(context) } -> std::same_as<Flow>;
                }) {
    hooks.read = [](void* t, AdapterContext& context) { return static_cast<T*>(t)->read(context); };
  } else {
    static_assert(kNever<T>, "weir: an adapter needs `weir::Flow read(weir::AdapterContext&)`");
  }
  return hooks;
}

// Unpacks events of one type and gives them to a sink. One thread at a time.
class SinkHandler {
 public:
  virtual ~SinkHandler() = default;
  virtual void handle(void* instance, const char* packed) = 0;
};
using MakeSinkHandler = std::unique_ptr<SinkHandler> (*)();

template <typename T, typename Event>
class SinkHandlerOf final : public SinkHandler {
 public:
  static std::unique_ptr<SinkHandler> make() { return std::make_unique<SinkHandlerOf>(); }

  void handle(void* instance, const char* packed) override {
    unpack(packed, event_);
    T& sink = *static_cast<T*>(instance);
    const Event& event = event_;
    if constexpr (requires { sink.on(event); }) {
      sink.on(event);
    } else if constexpr (requires { sink(event); }) {
      sink(event);
    } else {
      static_assert(kNever<T>,
                    "weir: a sink is a function that takes a const Event&, or a struct with "
                    "`void on(const Event&)`");
    }
  }

 private:
  Event event_{};
};

// A function, of which nothing is saved.
template <typename Function>
class FunctionState final : public StateType {
 public:
  explicit FunctionState(Function function) : function_(std::move(function)) {
    size = sizeof(Function);
    alignment = alignof(Function);
  }

  void construct(void* at) const override { new (at) Function(function_); }
  void destroy(void* instance) const override { std::destroy_at(static_cast<Function*>(instance)); }
  void save(const void*, std::string&) const override {}
  void load(void*, const char*) const override {}
  size_t heap_bytes(const void*) const override { return 0; }

 private:
  static_assert(alignof(Function) <= 16, "weir: a sink cannot be aligned to more than 16 bytes");

  const Function function_;
};

template <typename Event, typename T>
std::shared_ptr<const StateType> sink_state(T sink) {
  if constexpr (
      requires(const Event& event) { sink.on(event); } || requires { &T::on_start; } ||
      requires { &T::on_checkpoint; } || requires { &T::on_commit; }) {
    return std::make_shared<StateTypeOf<T>>(std::move(sink));
  } else {
    return std::make_shared<FunctionState<T>>(std::move(sink));
  }
}

}  // namespace weir::detail
