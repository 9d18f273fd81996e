#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <array>
#include <atomic>
#include <bit>
#include <set>

#include "base/text.h"
#include "probe/descriptor.h"
#include "probe/proc_files.h"
#include "probe/sampler.h"

namespace weir::probe {
namespace {

// The records of all threads on one processor.
class Ring {
 public:
  explicit Ring(int event) : event_(event), page_(sysconf(_SC_PAGESIZE)) {
    // Less will do where little memory may be locked.
    for (bytes_ = 512 << 10; bytes_ >= page_; bytes_ /= 2) {
      memory_ = mmap(nullptr, page_ + bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
      if (memory_ != MAP_FAILED) return;
    }
    checked(-1);
  }
  Ring(const Ring&) = delete;
  ~Ring() { munmap(memory_, page_ + bytes_); }

  int event() const { return event_; }

  // Shows each record's type, and the words after its header.
  template <typename Visit>
  void drain(const Visit& visit) {
    auto& control = *static_cast<perf_event_mmap_page*>(memory_);
    const uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
    const auto word_at = [&](uint64_t offset) {
      return static_cast<const uint64_t*>(memory_)[(page_ + offset % bytes_) / sizeof(uint64_t)];
    };
    std::vector<uint64_t> words;
    for (uint64_t tail = control.data_tail; tail < head;) {
      const auto header = std::bit_cast<perf_event_header>(word_at(tail));
      words.clear();
      for (uint64_t offset = sizeof header; offset < header.size; offset += sizeof(uint64_t))
        words.push_back(word_at(tail + offset));
      visit(header.type, words);
      tail += header.size;
    }
    std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
  }

 private:
  int event_;
  size_t page_;
  size_t bytes_ = 0;
  void* memory_ = nullptr;
};

// An event that new threads inherit can have a ring only if it is bound to a processor. So there is
// one for each thread on each.
class PerfSampler final : public Sampler {
 public:
  PerfSampler(std::span<const pid_t> processes, int frequency) {
    try {
      open_all(processes, frequency);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::permission_denied) throw;
      sees_kernel_ = false;
      rings_.clear();
      events_.clear();
      open_all(processes, frequency);
    }
  }

  void drain(RawStacks& stacks) override {
    std::set<pid_t> named;
    for (auto& [processor, ring] : rings_) {
      ring.drain([&](uint32_t type, const std::vector<uint64_t>& words) {
        if (type == PERF_RECORD_LOST) lost_samples_ += words[1];
        if (type == PERF_RECORD_SAMPLE) ++stacks[stack_of(words, named)];
      });
    }
  }

  void stop() override {
    for (const Descriptor& event : events_) ioctl(event.number(), PERF_EVENT_IOC_DISABLE, 0);
  }

  bool sees_kernel() const override { return sees_kernel_; }
  uint64_t lost_samples() const override { return lost_samples_; }

 private:
  void open_all(std::span<const pid_t> processes, int frequency) {
    perf_event_attr clock{
        .type = PERF_TYPE_SOFTWARE, .size = sizeof clock, .config = PERF_COUNT_SW_CPU_CLOCK};
    clock.sample_period = 1'000'000'000 / frequency;
    clock.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN;
    clock.inherit = 1;
    clock.exclude_kernel = clock.exclude_callchain_kernel = clock.exclude_hv = !sees_kernel_;
    // Listed first, since a thread that starts meanwhile inherits an event and must not get a
    // second.
    std::vector<pid_t> threads;
    for (const pid_t process : processes) {
      for (const pid_t thread : threads_of(process)) threads.push_back(thread);
    }
    const long processors = sysconf(_SC_NPROCESSORS_CONF);
    for (const pid_t thread : threads) {
      for (int processor = 0; processor < processors; ++processor) {
        const long result =
            syscall(SYS_perf_event_open, &clock, thread, processor, -1, PERF_FLAG_FD_CLOEXEC);
        if (result < 0 && (errno == ESRCH || errno == ENODEV)) continue;
        const int event = events_.emplace_back(checked(result)).number();
        const auto [ring, is_new] = rings_.try_emplace(processor, event);
        if (!is_new) checked(ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->second.event()));
      }
    }
  }

  RawStack stack_of(const std::vector<uint64_t>& words, std::set<pid_t>& named) {
    const auto [process, thread] = std::bit_cast<std::array<pid_t, 2>>(words[0]);
    // A thread may rename itself, and one that has ended keeps its last name.
    if (named.insert(thread).second) {
      const std::string name(
          trim(read_proc_file(process, "task/" + std::to_string(thread) + "/comm")));
      if (!name.empty()) names_[thread] = name;
    }
    RawStack stack{process, names_[thread]};
    uint64_t context = 0;
    for (const uint64_t address : std::span(words).subspan(2)) {
      if (address >= PERF_CONTEXT_MAX) {
        context = address;
      } else if (context == PERF_CONTEXT_USER) {
        stack.addresses.push_back(address);
      } else if (stack.kernel_address == 0) {
        stack.kernel_address = address;
      }
    }
    return stack;
  }

  bool sees_kernel_ = true;
  std::vector<Descriptor> events_;
  std::map<int, Ring> rings_;
  std::map<pid_t, std::string> names_;
  uint64_t lost_samples_ = 0;
};

}  // namespace

std::unique_ptr<Sampler> start_perf_sampler(std::span<const pid_t> processes, int frequency) {
  return std::make_unique<PerfSampler>(processes, frequency);
}

}  // namespace weir::probe
