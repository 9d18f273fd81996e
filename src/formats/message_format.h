#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "data/batch.h"
#include "runtime/row_origin.h"

// Formats for records that come framed, as Kafka's keys and values do.
namespace weir {

// Byte strings, one after another, each followed by a newline that is no part of it.
class Messages {
 public:
  size_t size() const { return ends_.size(); }
  std::string_view operator[](size_t index) const {
    const size_t begin = index == 0 ? 0 : ends_[index - 1];
    return text().substr(begin, ends_[index] - 1 - begin);
  }
  std::string_view text() const { return text_; }

  void reserve(size_t messages, size_t bytes) {
    ends_.reserve(messages);
    text_.reserve(bytes);
  }
  void add(std::string_view message) {
    text_ += message;
    end_message();
  }
  // A null message, such as a tombstone. It reads as an empty one.
  void add_null() {
    nulls_.push_back(size());
    end_message();
  }
  bool is_null(size_t index) const { return std::ranges::binary_search(nulls_, index); }
  // To write a message in place: append to this, then call end_message().
  std::string& open_message() { return text_; }
  void end_message() {
    text_ += '\n';
    ends_.push_back(text_.size());
  }

 private:
  std::string text_;
  std::vector<size_t> ends_;
  std::vector<size_t> nulls_;
};

// In `row_messages` and `bad`, a line is the index of a message. One may give any number of rows.
struct DecodedMessages {
  Batch batch;  // The wanted columns. They own their bytes.
  LineMap row_messages;
  BadRows bad;
};

// Used by one thread at a time. What it learns may speed it up, but never changes a result.
class MessageDecoder {
 public:
  virtual ~MessageDecoder() = default;

  // Whether decode() must wait for fetch(), as for a schema that it has not met.
  virtual bool needs_fetch(const Messages& /*messages*/) { return false; }
  // Blocks. Throws Unavailable if a later try may succeed, and otherwise RunError.
  virtual void fetch(const Messages& /*messages*/) {}
  // Reports bad data in the result, and does not throw for it.
  virtual DecodedMessages decode(const Messages& messages) = 0;
};

// Used by one thread at a time.
class MessageEncoder {
 public:
  virtual ~MessageEncoder() = default;

  // Called before the first encode(), as to register a schema. Blocks, and throws as fetch() does.
  virtual void connect() {}
  // Adds a message per row, which may be null. Throws RunError for a value that the format cannot
  // hold.
  virtual void encode(const Batch& batch, Messages& out) = 0;
};

// A format with its options, for the keys or the values of one table. Immutable.
class MessageFormat {
 public:
  virtual ~MessageFormat() = default;

  // `wanted` are rising indices into the record. `keeps_bad_records` asks for BadRows::all.
  virtual std::unique_ptr<MessageDecoder> make_decoder(std::span<const size_t> wanted,
                                                       bool keeps_bad_records) const = 0;
  // `subject` names the schema unless an option does: "orders-value". Throws SqlError if the
  // options suit only reading.
  virtual std::unique_ptr<MessageEncoder> make_encoder(const std::string& subject) const = 0;
  // Whether its records are changes, and not only inserts.
  virtual bool holds_changes() const { return false; }
  // Whether a null message is a row, so that its decoders should be given those too.
  virtual bool holds_null_messages() const { return false; }

  // The option that lets a job go on past bad rows, with its prefix; empty if there is none.
  virtual std::string ignore_errors_option() const = 0;
  virtual bool ignores_errors() const = 0;
};

// Reads 'format' and that format's own options, under the reader's prefix. Throws SqlError for a
// wrong option, and at `table` for columns that the format cannot hold. `not_null` are the
// indices of the fields that are NOT NULL or in the primary key, which a written schema tells.
std::shared_ptr<const MessageFormat> make_message_format(OptionReader& options,
                                                         const Schema& record, const Span& table,
                                                         std::span<const size_t> not_null = {});

}  // namespace weir
