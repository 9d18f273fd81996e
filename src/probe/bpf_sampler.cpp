#include <linux/perf_event.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "probe/bpf_layout.h"
#include "probe/descriptor.h"
#include "probe/embedded.h"
#include "probe/sampler.h"

namespace weir::probe {
namespace {

template <typename T>
T* checked_pointer(T* result) {
  checked(result ? 0 : -1);
  return result;
}

uint64_t own_pid_namespace() {
  constexpr uint64_t kInitial = 0xEFFFFFFC;
  struct stat status{};
  return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == kInitial ? 0 : status.st_ino;
}

template <typename Key>
std::vector<Key> keys_of(int map) {
  std::vector<Key> keys;
  for (Key key{}; bpf_map_get_next_key(map, keys.empty() ? nullptr : &keys.back(), &key) == 0;)
    keys.push_back(key);
  return keys;
}

// A clock on each processor interrupts whatever runs there. That costs the target nothing when it
// switches threads, as a clock for each thread would.
class BpfSampler final : public Sampler {
 public:
  BpfSampler(std::span<const pid_t> processes, int frequency) {
    libbpf_set_print(nullptr);
    object_.reset(checked_pointer(
        bpf_object__open_mem(kernel_program().data(), kernel_program().size(), nullptr)));
    const int processors = checked(libbpf_num_possible_cpus());
    // Room for a second of samples that all differ.
    checked(bpf_map__set_max_entries(bpf_object__find_map_by_name(object_.get(), "stacks"),
                                     std::clamp(processors * frequency, 4'096, 131'072)));
    checked(bpf_object__load(object_.get()));
    change_settings([](ProbeSettings& settings) { settings.pid_namespace = own_pid_namespace(); });
    const FollowedProcess followed{.is_followed = 1};
    for (const pid_t process : processes)
      checked(bpf_map_update_elem(map("processes"), &process, &followed, BPF_ANY));
    for (const char* name : {"follow_child", "count_bytes"})
      links_.emplace_back(checked_pointer(bpf_program__attach(program(name))));
    for (int processor = 0; processor < processors; ++processor) sample_on(processor, frequency);
  }

  void drain(RawStacks& stacks) override {
    uint64_t closed = 0;
    change_settings([&](ProbeSettings& settings) {
      closed = settings.epoch++ & 1;
      lost_samples_ += std::exchange(settings.lost_samples, 0);
    });
    for (const uint64_t key : keys_of<uint64_t>(map("stacks"))) {
      CountedStack stack{};
      if (((key & 1) != closed && !links_.empty()) ||
          bpf_map_lookup_elem(map("stacks"), &key, &stack) != 0)
        continue;
      bpf_map_delete_elem(map("stacks"), &key);
      stacks[{static_cast<pid_t>(stack.process),
              std::string(stack.thread, strnlen(stack.thread, sizeof stack.thread)),
              stack.kernel_address,
              {stack.addresses, stack.addresses + stack.depth}}] += stack.samples;
    }
  }

  // A link takes a while to undo, so the counting is ended first.
  void stop() override {
    for (const pid_t process : keys_of<pid_t>(map("processes"))) {
      FollowedProcess followed{};
      if (bpf_map_lookup_elem(map("processes"), &process, &followed) != 0) continue;
      followed.is_followed = 0;
      bpf_map_update_elem(map("processes"), &process, &followed, BPF_EXIST);
    }
    links_.clear();
  }

  bool sees_kernel() const override { return true; }
  uint64_t lost_samples() const override { return lost_samples_; }

  std::optional<std::map<pid_t, BytesRead>> bytes_read() const override {
    std::map<pid_t, BytesRead> all;
    for (const pid_t process : keys_of<pid_t>(map("processes"))) {
      FollowedProcess followed{};
      bpf_map_lookup_elem(map("processes"), &process, &followed);
      all[process] = {followed.socket_bytes, followed.file_bytes, followed.pipe_bytes};
    }
    return all;
  }

 private:
  struct Closer {
    void operator()(bpf_object* object) const { bpf_object__close(object); }
    void operator()(bpf_link* link) const { bpf_link__destroy(link); }
  };

  int map(const char* name) const { return bpf_object__find_map_fd_by_name(object_.get(), name); }
  const bpf_program* program(const char* name) const {
    return bpf_object__find_program_by_name(object_.get(), name);
  }

  template <typename Change>
  void change_settings(const Change& change) {
    const uint32_t only = 0;
    ProbeSettings settings{};
    checked(bpf_map_lookup_elem(map("settings"), &only, &settings));
    change(settings);
    checked(bpf_map_update_elem(map("settings"), &only, &settings, BPF_ANY));
  }

  void sample_on(int processor, int frequency) {
    perf_event_attr clock{
        .type = PERF_TYPE_SOFTWARE, .size = sizeof clock, .config = PERF_COUNT_SW_CPU_CLOCK};
    clock.sample_period = 1'000'000'000 / frequency;
    clock.exclude_idle = 1;
    const long event =
        syscall(SYS_perf_event_open, &clock, -1, processor, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0 && errno == ENODEV) return;  // It is offline.
    // The link owns the event.
    links_.emplace_back(
        checked_pointer(bpf_program__attach_perf_event(program("take_sample"), checked(event))));
  }

  std::unique_ptr<bpf_object, Closer> object_;
  std::vector<std::unique_ptr<bpf_link, Closer>> links_;
  uint64_t lost_samples_ = 0;
};

}  // namespace

std::unique_ptr<Sampler> start_bpf_sampler(std::span<const pid_t> processes, int frequency) {
  return std::make_unique<BpfSampler>(processes, frequency);
}

}  // namespace weir::probe
