#pragma once

// What the kernel's side and the process's side of the probe both see. This is C.

#include <linux/types.h>

enum { kMostFrames = 127, kThreadNameBytes = 16 };

struct ProbeSettings {
  __u64 epoch;  // Its lowest bit goes into each stack's key, so that the other half can be emptied.
  __u64 lost_samples;
  __u64 pid_namespace;  // Its inode, or 0 for the initial one.
};

struct FollowedProcess {
  __u64 is_followed;  // Not once its id has gone to a stranger.
  __u64 socket_bytes;
  __u64 file_bytes;
  __u64 pipe_bytes;
};

struct CountedStack {
  __u64 samples;
  __u32 process;
  __u32 depth;
  char thread[kThreadNameBytes];
  __u64 kernel_address;
  __u64 addresses[kMostFrames];
};
