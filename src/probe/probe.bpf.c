// Sums stacks and counts the bytes that are read, for some processes and all that they start.

#include <asm/unistd.h>
#include <linux/bpf.h>
#include <linux/magic.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "probe/bpf_layout.h"

// The kernel lends its helpers for stacks only to programs that may also be had under the GPL.
char LICENSE[] SEC("license") = "Dual BSD/GPL";

// Only the fields that are used. Their offsets come from the running kernel.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct super_block {
  unsigned long s_magic;
};
struct inode {
  unsigned short i_mode;
  struct super_block* i_sb;
};
struct file {
  struct inode* f_inode;
};
struct fdtable {
  struct file** fd;
};
struct files_struct {
  struct fdtable* fdt;
};
struct ns_common {
  unsigned int inum;
};
struct pid_namespace {
  struct ns_common ns;
};
struct upid {
  int nr;
  struct pid_namespace* ns;
};
struct pid {
  unsigned int level;
  struct upid numbers[1];
};
struct task_struct {
  int pid;
  int tgid;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  struct files_struct* files;
};
#if defined(WEIR_x86_64)
struct pt_regs {
  unsigned long orig_ax, di, si, dx, r10;
};
#define CALL_NUMBER orig_ax
#define ARGUMENT_0 di
#define ARGUMENT_1 si
#define ARGUMENT_2 dx
#define ARGUMENT_3 r10
#elif defined(WEIR_aarch64)
struct pt_regs {
  __u64 regs[31];
  __u64 orig_x0;
  __s32 syscallno;
};
#define CALL_NUMBER syscallno
#define ARGUMENT_0 orig_x0
#define ARGUMENT_1 regs[1]
#define ARGUMENT_2 regs[2]
#define ARGUMENT_3 regs[3]
#else
#error "weir-probe knows x86-64 and Arm. Configure with -DWEIR_PROBE=OFF."
#endif
#pragma clang attribute pop

#define MAP(name, kind, key_type, value_type, entries) \
  struct {                                             \
    __uint(type, kind);                                \
    __type(key, key_type);                             \
    __type(value, value_type);                         \
    __uint(max_entries, entries);                      \
  } name SEC(".maps")

MAP(settings, BPF_MAP_TYPE_ARRAY, __u32, struct ProbeSettings, 1);
MAP(processes, BPF_MAP_TYPE_HASH, __u32, struct FollowedProcess, 32768);
MAP(stacks, BPF_MAP_TYPE_HASH, __u64, struct CountedStack, 1);  // The loader gives it its size.
MAP(drafts, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct CountedStack, 1);

enum {
  kMostNesting = 8,
  kPeek = 2,
  kTypeBits = 0170000,
  kSocket = 0140000,
  kFile = 0100000,
  kPipe = 0010000
};

static __always_inline void* only_entry(void* map) {
  const __u32 zero = 0;
  return bpf_map_lookup_elem(map, &zero);
}

static __always_inline struct task_struct* current(void) { return (void*)bpf_get_current_task(); }

// As the probe's own process sees it, or 0 if that does not.
static __always_inline __u32 process_of(struct task_struct* task) {
  const struct ProbeSettings* shared = only_entry(&settings);
  if (!shared || shared->pid_namespace == 0) return BPF_CORE_READ(task, tgid);
  struct pid* ids = BPF_CORE_READ(task, group_leader, thread_pid);
  const unsigned int deepest = BPF_CORE_READ(ids, level);
  for (unsigned int level = 0; level < kMostNesting && level <= deepest; ++level) {
    struct upid* id =
        (void*)ids + bpf_core_field_offset(ids->numbers) + level * bpf_core_type_size(struct upid);
    if (BPF_CORE_READ(id, ns, ns.inum) == shared->pid_namespace) return BPF_CORE_READ(id, nr);
  }
  return 0;
}

static __always_inline struct FollowedProcess* followed(__u32 process) {
  struct FollowedProcess* found = bpf_map_lookup_elem(&processes, &process);
  return found && found->is_followed ? found : 0;
}

SEC("raw_tp/sched_process_fork")
int follow_child(struct bpf_raw_tracepoint_args* context) {
  struct task_struct* child = (void*)context->args[1];
  if (BPF_CORE_READ(child, pid) != BPF_CORE_READ(child, tgid)) return 0;
  const __u32 process = process_of(child);
  const struct FollowedProcess added = {.is_followed = followed(process_of(current())) != 0};
  struct FollowedProcess* earlier = bpf_map_lookup_elem(&processes, &process);
  if (earlier) {
    earlier->is_followed = added.is_followed;
  } else if (added.is_followed) {
    bpf_map_update_elem(&processes, &process, &added, BPF_NOEXIST);
  }
  return 0;
}

// The descriptor that the call has taken bytes from, or -1.
static __always_inline int descriptor_read(struct pt_regs* registers) {
  switch (BPF_CORE_READ(registers, CALL_NUMBER)) {
    case __NR_recvfrom:
      if (BPF_CORE_READ(registers, ARGUMENT_3) & kPeek) return -1;
      break;
    case __NR_recvmsg:
      if (BPF_CORE_READ(registers, ARGUMENT_2) & kPeek) return -1;
      break;
    case __NR_sendfile: return BPF_CORE_READ(registers, ARGUMENT_1);
    case __NR_read:
    case __NR_readv:
    case __NR_pread64:
    case __NR_preadv:
    case __NR_preadv2:
    case __NR_splice:
    case __NR_copy_file_range: break;
    default: return -1;
  }
  return BPF_CORE_READ(registers, ARGUMENT_0);
}

SEC("raw_tp/sys_exit")
int count_bytes(struct bpf_raw_tracepoint_args* context) {
  const long bytes = context->args[1];
  const int descriptor = bytes > 0 ? descriptor_read((void*)context->args[0]) : -1;
  if (descriptor < 0) return 0;
  struct task_struct* task = current();
  struct FollowedProcess* process = followed(process_of(task));
  if (!process) return 0;
  struct file* file = 0;
  struct file** files = BPF_CORE_READ(task, files, fdt, fd);
  bpf_probe_read_kernel(&file, sizeof file, files + descriptor);
  struct inode* inode = BPF_CORE_READ(file, f_inode);
  const unsigned int type = BPF_CORE_READ(inode, i_mode) & kTypeBits;
  if (type == kSocket) __sync_fetch_and_add(&process->socket_bytes, bytes);
  if (type == kPipe) __sync_fetch_and_add(&process->pipe_bytes, bytes);
  if (type != kFile) return 0;
  // What a process reads about itself, or from an eventfd, is no input.
  const unsigned long system = BPF_CORE_READ(inode, i_sb, s_magic);
  if (system != PROC_SUPER_MAGIC && system != SYSFS_MAGIC && system != CGROUP_SUPER_MAGIC &&
      system != CGROUP2_SUPER_MAGIC && system != ANON_INODE_FS_MAGIC)
    __sync_fetch_and_add(&process->file_bytes, bytes);
  return 0;
}

static __always_inline __u64 stir(__u64 hash, __u64 word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 29;
}

// The kernel's own map of stacks drops one whose bucket is taken, so this keeps them by a full
// hash.
SEC("perf_event")
int take_sample(void* context) {
  const __u32 process = process_of(current());
  struct ProbeSettings* shared = only_entry(&settings);
  struct CountedStack* stack = only_entry(&drafts);
  if (!followed(process) || !shared || !stack) return 0;
  const long bytes =
      bpf_get_stack(context, stack->addresses, sizeof stack->addresses, BPF_F_USER_STACK);
  stack->samples = 1;
  stack->process = process;
  stack->depth = bytes > 0 ? (__u64)bytes / sizeof(__u64) : 0;
  // This zeroes what it does not fill.
  bpf_get_stack(context, &stack->kernel_address, sizeof(__u64), 0);
  bpf_get_current_comm(stack->thread, sizeof stack->thread);

  __u64 key = stir(stir(stir(process, stack->kernel_address), ((__u64*)stack->thread)[0]),
                   ((__u64*)stack->thread)[1]);
  for (__u32 i = 0; i < kMostFrames && i < stack->depth; ++i) key = stir(key, stack->addresses[i]);
  key = key << 1 | (shared->epoch & 1);
  struct CountedStack* known = bpf_map_lookup_elem(&stacks, &key);
  if (!known && bpf_map_update_elem(&stacks, &key, stack, BPF_NOEXIST) == 0) return 0;
  // Another processor may just have added it.
  if (!known) known = bpf_map_lookup_elem(&stacks, &key);
  __sync_fetch_and_add(known ? &known->samples : &shared->lost_samples, 1);
  return 0;
}
