#include "runtime/crew.h"

#include <utility>

#include "runtime/scheduler.h"

namespace weir {
namespace {

thread_local Crew* current_crew = nullptr;

}  // namespace

Crew::Scope::Scope(Crew* crew) : outer_(std::exchange(current_crew, crew)) {}
Crew::Scope::~Scope() { current_crew = outer_; }

Crew* Crew::current() { return current_crew; }

std::function<void()> Crew::enlist(std::function<void()> chore) {
  Crew* crew = current();
  if (!crew) return chore;
  ++crew->members_;
  return [crew, chore = std::move(chore)]() mutable {
    {
      const Scope scope(crew);
      std::exchange(chore, nullptr)();
    }
    crew->leave();
  };
}

void Crew::disband() {
  if (is_disbanded_.exchange(true)) return;
  for (Runnable* runnable : runnables_) runnable->wake();
  leave();
}

void Crew::leave() {
  Runnable& watcher = watcher_;
  if (--members_ == 0) watcher.wake();
}

}  // namespace weir
