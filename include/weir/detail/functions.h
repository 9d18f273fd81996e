#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>

#include "weir/detail/state.h"

// The calls from SQL into C++ functions. Any thread may make them.
namespace weir::detail {

class FunctionType {
 public:
  virtual ~FunctionType() = default;

  // Of a scalar function. It appends the result, packed.
  virtual void call(const char*, std::string&) const {}

  // Of an aggregate.
  virtual void add(void*, const char*) const {}
  virtual void merge(void*, const void*) const {}
  virtual void finish(const void*, std::string&) const {}

  Shape arguments;                         // A struct with a part for each.
  Shape result;                            // An optional, whether or not the function's is.
  std::shared_ptr<const StateType> state;  // Null for a scalar function.
};

template <typename Result, typename... Parameters>
struct Signature {
  using Arguments = std::tuple<std::remove_cvref_t<Parameters>...>;
};

template <typename Result, typename... Parameters>
Signature<Result, Parameters...> signature_of(std::function<Result(Parameters...)>);
template <typename Result, typename T, typename... Parameters>
Signature<Result, Parameters...> signature_of(Result (T::*)(Parameters...));

template <typename Result>
Shape result_shape() {
  const Shape shape = shape_of<std::remove_cvref_t<Result>, Use::Event>();
  return shape.kind == Shape::Kind::Optional ? shape : Shape{Shape::Kind::Optional, 0, {shape}};
}

template <typename Result>
void append_result(const Result& result, std::string& out) {
  if constexpr (!Optional<Result>) out += '\1';
  const size_t start = out.size();
  out.resize(start + packed_size(result));
  pack(out.data() + start, result);
}

template <typename Function>
class ScalarTypeOf final : public FunctionType {
  using Arguments =
      typename decltype(signature_of(std::function(std::declval<Function>())))::Arguments;

 public:
  explicit ScalarTypeOf(Function function) : function_(std::move(function)) {
    arguments = shape_of<Arguments, Use::Event>();
    result = result_shape<decltype(std::apply(function_, Arguments()))>();
  }

  void call(const char* packed, std::string& out) const override {
    Arguments values{};
    unpack(packed, values);
    append_result(std::apply(function_, std::move(values)), out);
  }

 private:
  const Function function_;
};

template <typename Function>
std::shared_ptr<const FunctionType> scalar_type(Function function) {
  if constexpr (!requires { std::function(function); }) {
    static_assert(kNever<Function>,
                  "weir: SQL takes a function's signature from its types, so it cannot be a "
                  "template or have `auto` parameters");
    return nullptr;
  } else {
    return std::make_shared<ScalarTypeOf<Function>>(std::move(function));
  }
}

template <typename T>
class AggregateTypeOf final : public FunctionType {
  using Arguments = typename decltype(signature_of(&T::add))::Arguments;
  static_assert(std::tuple_size_v<Arguments> > 0, "weir: an aggregate's add() needs a parameter");

 public:
  explicit AggregateTypeOf(T prototype) {
    arguments = shape_of<Arguments, Use::Event>();
    result = result_shape<decltype(prototype.result())>();
    state = std::make_shared<StateTypeOf<T>>(std::move(prototype));
  }

  void add(void* instance, const char* packed) const override {
    Arguments values{};
    unpack(packed, values);
    std::apply([&](auto&... value) { static_cast<T*>(instance)->add(std::move(value)...); },
               values);
  }
  void merge(void* instance, const void* other) const override {
    static_cast<T*>(instance)->merge(*static_cast<const T*>(other));
  }
  void finish(const void* instance, std::string& out) const override {
    append_result(static_cast<const T*>(instance)->result(), out);
  }
};

template <typename T>
std::shared_ptr<const FunctionType> aggregate_type(T prototype) {
  if constexpr (requires(const T& other) {
                  signature_of(&T::add);
                  prototype.merge(other);
                  other.result();
                }) {
    return std::make_shared<AggregateTypeOf<T>>(std::move(prototype));
  } else {
    static_assert(kNever<T>,
                  "weir: an aggregate is a struct with one `void add(...)`, "
                  "`void merge(const ThisStruct&)` and `result() const`");
    return nullptr;
  }
}

}  // namespace weir::detail
