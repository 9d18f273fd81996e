// Adapter -> R -> Even | Odd -> Res

#include "apps.h"
#include "generator.h"

namespace s4 {
namespace {

struct Number {
  int64_t id = 0;
  uint32_t value = 0;
};

struct Total {
  std::string parity;
  int64_t count = 0;
  uint64_t sum = 0;
};

struct Router {
  void on(const Number& number, weir::Context& context) {
    context.emit(number.value % 2 == 0 ? "even" : "odd", number);
  }
};

struct Tally {
  Total total;

  void on(const Number& number) {
    ++total.count;
    total.sum += number.value;
  }
  void on_end(weir::Context& context) const { context.emit(total); }
};

}  // namespace

void add_router(weir::App& app, Options& options) {
  const Load load = Load::from(options);
  const auto numbers = generate(app, "numbers", load, [seed = load.seed](int64_t id, weir::Time) {
    return Number{id, static_cast<uint32_t>(Draws(seed, id).next() >> 32)};
  });
  const auto router = app.element<Router>("R").from(numbers, kById);
  const auto even = app.element("Even", Tally{{"even"}}).from(router.output<Number>("even"));
  const auto odd = app.element("Odd", Tally{{"odd"}}).from(router.output<Number>("odd"));
  const auto result =
      app.element<Collector>("Res").from(even.output<Total>()).from(odd.output<Total>());
  app.table("results", result.output<Total>());
}

}  // namespace s4
