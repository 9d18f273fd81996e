#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "data/batch.h"
#include "runtime/run_control.h"
#include "runtime/scheduler.h"

namespace weir {

// The recent rows of a named stream, numbered from 0. One query writes it, and any number read it.
// Safe for any thread.
//
// It keeps the rows that some reader may need again, up to a limit. Readers see rows before the
// writer's checkpoint holds them, so their own checkpoints wait for that.
class StreamLog {
 public:
  struct Chunk {
    uint64_t offset = 0;
    Batch rows;
    int64_t born_ns = 0;
  };
  struct Tail {
    std::vector<Chunk> chunks;
    uint64_t end = 0;
  };

  class Reader {
   public:
    // It starts at the end. The task is woken for new rows, and its job is asked for a checkpoint
    // when that would free many.
    Reader(std::shared_ptr<StreamLog> log, Runnable& task, RunControl& control);
    Reader(const Reader&) = delete;
    ~Reader();

    uint64_t offset() const { return offset_; }
    void seek(uint64_t offset);
    // Throws RunError if the next rows are no longer kept.
    std::optional<Chunk> read();
    // A checkpoint pins its position from now on.
    void release();

   private:
    friend class StreamLog;

    std::shared_ptr<StreamLog> log_;
    Runnable& task_;
    RunControl& control_;
    uint64_t offset_;
    std::optional<uint64_t> floor_;
    int64_t read_ns_ = 0;
  };

  StreamLog(std::string name, size_t most_bytes)
      : name_(std::move(name)), most_bytes_(most_bytes) {}

  // It waits for a reader that is behind but keeps reading.
  bool has_room(int64_t now_ns) const;
  void append(Batch rows, int64_t now_ns);
  Tail tail() const;
  // At a writer's start, from its checkpoint.
  void restore(Tail tail);
  void note_durable(uint64_t offset);
  // Forgets what no checkpoint of the writer holds. Returns whether there was any.
  bool roll_back();

  uint64_t durable() const;
  // Where readers' checkpoints are. A running one's is about to move, so more is kept for it.
  struct Pin {
    uint64_t offset = 0;
    bool is_running = false;
  };
  void pin(std::vector<Pin> pins);

 private:
  void trim();

  std::string name_;
  size_t most_bytes_;
  mutable std::mutex mutex_;
  std::deque<Chunk> chunks_;
  size_t bytes_ = 0;
  uint64_t end_ = 0;
  uint64_t durable_ = 0;
  size_t unhurried_bytes_ = 0;  // Appended since readers were last asked for a checkpoint.
  std::vector<Pin> pins_;
  std::vector<Reader*> readers_;
};

// The streams of a node, by name. Safe for any thread.
class NamedStreams {
 public:
  explicit NamedStreams(size_t most_bytes_each) : most_bytes_(most_bytes_each) {}
  std::shared_ptr<StreamLog> log_of(const std::string& name);
  std::map<std::string, std::shared_ptr<StreamLog>> all() const;

 private:
  size_t most_bytes_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<StreamLog>> logs_;
};

}  // namespace weir
