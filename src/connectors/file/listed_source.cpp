#include "connectors/file/listed_source.h"

#include <map>

#include <fmt/core.h>

#include "base/io_error.h"
#include "base/text.h"
#include "connectors/file/decompress.h"
#include "connectors/file/file_split.h"
#include "connectors/file/stream_content.h"

namespace weir {
namespace {

constexpr uint8_t kStateVersion = 1;
constexpr std::string_view kStartAgain = "or start again with a new --state folder";

class ListedSource final : public Source {
 public:
  ListedSource(const PathPattern& pattern, const std::vector<FileInfo>& files,
               std::shared_ptr<const FileReading> reading, const ReadRequest& request)
      : pattern_(pattern),
        reading_(std::move(reading)),
        context_(request.context),
        storage_(request.environment.storage) {
    for (const FileInfo& info : files) {
      if (!context_.share.has(pattern.relative(info.path))) continue;
      before_start(pattern.span(), [&] {
        while_doing("read", name_of(info.path), [&] { add(info, request.is_checkpointed); });
      });
    }
  }

  Discovery discover() override {
    Discovery found{.complete = true};
    for (auto& [key, file] : std::exchange(present_, {})) {
      found.added.push_back(std::move(file.split));
    }
    return found;
  }

  std::string name() const override { return name_of(pattern_.path()); }

  std::string save() const override {
    std::string out(1, kStateVersion);
    for (const auto& [key, file] : known_) {
      put_text(out, key);
      put_number(out, file.size);
      put_number(out, file.modified_ns);
      file.mark->put(out);
    }
    return out;
  }

  std::string merge(std::span<const std::string_view> saved) const override {
    std::string all(1, kStateVersion);
    for (const std::string_view one : saved) {
      ByteReader(one).expect_version(kStateVersion);
      all += one.substr(1);
    }
    return all;
  }

  void restore(std::string_view saved, ProgressByKey& splits, bool had_ended) override {
    std::erase_if(splits, [&](const auto& split) { return !context_.share.has(split.first); });
    std::vector<std::string> unread;
    for (const auto& [key, old] : read_known(saved)) {
      if (!context_.share.has(key)) continue;
      if (const auto progress = splits.find(key);
          progress == splits.end() || !progress->second.finished) {
        resume(key, old, splits);
        continue;
      }
      if (has_news(key, old)) unread.push_back(key);
      present_.erase(key);
      known_[key] = old;
    }
    if (had_ended) {
      for (const auto& [key, file] : std::exchange(present_, {})) {
        unread.push_back(key);
        known_.erase(key);
      }
    }
    if (!unread.empty()) warn_of_unread(unread, had_ended);
  }

 private:
  struct Known {
    uint64_t size = 0;
    int64_t modified_ns = 0;
    std::shared_ptr<FileMark> mark = std::make_shared<FileMark>();
  };
  struct Present {
    FileInfo info;
    bool is_read_by_offset = false;
    std::unique_ptr<Split> split;
  };

  static std::map<std::string, Known> read_known(std::string_view saved) {
    ByteReader in(saved);
    in.expect_version(kStateVersion);
    std::map<std::string, Known> known;
    while (!in.done()) {
      Known& file = known[std::string(in.text())];
      file.size = in.number();
      file.modified_ns = in.number();
      *file.mark = FileMark::read(in);
    }
    return known;
  }

  std::string name_of(const std::string& path) const {
    return path == "-" ? "standard input" : pattern_.shown(path);
  }

  void add(const FileInfo& info, bool is_checkpointed) {
    SplitFile file{name_of(info.path), pattern_.relative(info.path), info};
    const Known& known = known_[file.key] = {info.size, info.modified_ns};
    const Unpacking& unpacking = reading_->unpacking;
    const bool is_read_by_offset = unpacking.leaves_alone(info, storage_);
    std::unique_ptr<Content> content;
    if (info.kind == FileInfo::Kind::Stream) {
      content =
          make_stream_content(unpacking.unpack(storage_.open_stream(info.path)), nullptr, context_);
    } else if (is_read_by_offset) {
      content = make_file_content(storage_, info);
      if (is_checkpointed) file.taken = known.mark;
    } else {
      const auto handle = std::make_shared<OpenFile>(storage_, info);
      content = make_stream_content(unpacking.unpack(stream_of(handle)), handle, context_);
      if (is_checkpointed) *known.mark = FileMark::of(*storage_.open_file(info.path), info.size);
    }
    present_[file.key] = {info, is_read_by_offset,
                          make_file_split(reading_, file, std::move(content))};
  }

  bool holds(const FileMark& mark, const FileInfo& info) const {
    return while_doing("read", name_of(info.path),
                       [&] { return mark.holds_for(*storage_.open_file(info.path)); });
  }

  // Of a finished file.
  bool has_news(const std::string& key, const Known& old) const {
    const auto found = present_.find(key);
    if (found == present_.end()) return false;
    const FileInfo& info = found->second.info;
    if (info.kind == FileInfo::Kind::Stream || info.size != old.size) return true;
    return info.modified_ns != old.modified_ns && !holds(*old.mark, info);
  }

  void resume(const std::string& key, const Known& old, ProgressByKey& splits) {
    const std::string path = pattern_.resolve(key);
    const auto found = present_.find(key);
    const auto saved = splits.find(key);
    const SplitProgress progress = saved == splits.end() ? SplitProgress() : saved->second;
    const uint64_t offset = progress.position.offset;
    const bool is_begun = offset > 0 || progress.rows_past_position > 0;
    if (found == present_.end()) {
      if (offset == old.size && !has_compressed_name(path)) {
        splits.erase(key);
        return;
      }
      throw RunError("the file is gone, and the checkpoint does not hold all its rows",
                     fmt::format("put it back, {}{}",
                                 is_begun ? "" : "put an empty file in its place, ", kStartAgain),
                     name_of(path));
    }
    const FileInfo& info = found->second.info;
    if (info.kind == FileInfo::Kind::Stream) {
      context_.warn(fmt::format(
          "{} cannot be read again, so rows that it gave after the checkpoint are lost; going on "
          "with what arrives now\n  hint: read a file or a topic to lose nothing in a crash",
          printable(name_of(path))));
      if (!is_begun) return;
      saved->second.position = {};
      saved->second.rows_past_position = 0;
      return;
    }
    if (!is_begun) return;
    if (info.size < old.mark->end() || !holds(*old.mark, info)) {
      throw RunError(
          fmt::format("the file was {} after the checkpoint, which had read to about line {}",
                      info.size < old.mark->end() ? "cut short" : "changed",
                      with_commas(progress.position.line + progress.rows_past_position)),
          fmt::format("put back the file as it was, {}", kStartAgain), name_of(path));
    }
    if (info.size < old.size) {
      context_.warn(fmt::format("{} is {} shorter than at the checkpoint; reading what is left",
                                printable(quote(name_of(path))),
                                counted(old.size - info.size, "byte")));
    }
    if (found->second.is_read_by_offset) *known_[key].mark = *old.mark;
  }

  void warn_of_unread(const std::vector<std::string>& keys, bool had_ended) const {
    const std::string first = name_of(pattern_.resolve(keys[0]));
    context_.warn(fmt::format(
        "{} had been read to its end, so what is new in {}{} is not read\n  hint: to read it, "
        "start "
        "again with a new --state folder; to go on as files arrive, use 'source.monitor-interval' "
        "from the start",
        had_ended ? "the table" : "a file", printable(quote(first)),
        keys.size() > 1 ? " and " + counted(keys.size() - 1, "other file") : ""));
  }

  PathPattern pattern_;
  std::shared_ptr<const FileReading> reading_;
  const SourceContext& context_;
  Storage& storage_;
  // Both by key.
  std::map<std::string, Known> known_;
  std::map<std::string, Present> present_;  // Until they are handed over.
};

}  // namespace

std::unique_ptr<Source> make_listed_source(const PathPattern& pattern,
                                           const std::vector<FileInfo>& files,
                                           std::shared_ptr<const FileReading> reading,
                                           const ReadRequest& request) {
  return std::make_unique<ListedSource>(pattern, files, std::move(reading), request);
}

}  // namespace weir
