#include <iostream>

#include <weir/weir.h>

struct Walk {
  int64_t origin;
  int64_t number;
  int64_t steps;
};

struct Step {
  void on(const Walk& walk, weir::Context& context) {
    if (walk.number == 1) return context.emit("done", walk);
    const int64_t next = walk.number % 2 == 0 ? walk.number / 2 : 3 * walk.number + 1;
    context.emit("again", Walk{walk.origin, next, walk.steps + 1});
  }
};

int main() {
  weir::App app;
  auto starts =
      app.query<Walk>("SELECT n AS origin, n AS number, 0 AS steps FROM (VALUES 27, 97) t(n)");
  auto step = app.element<Step>("step").from(starts, &Walk::origin);
  step.from(step.output<Walk>("again").feedback(), &Walk::origin);
  app.sink("print", step.output<Walk>("done"), [](const Walk& walk) {
    std::cout << walk.origin << " takes " << walk.steps << " steps\n";
  });
  weir::run(app);
}
