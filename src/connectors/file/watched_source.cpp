#include "connectors/file/watched_source.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "base/io_error.h"
#include "base/text.h"
#include "connectors/file/decompress.h"
#include "connectors/file/watch_state.h"

namespace weir {
namespace {

// This many files, the most recently changed, are kept open so that they can still be read after
// a rotation. As many more may be open that have left the path.
constexpr size_t kKeptOpen = 32;

class WatchedSource final : public Source {
 public:
  WatchedSource(Watch watch, std::vector<FileInfo> present,
                std::shared_ptr<const FileReading> reading, Storage& storage)
      : watch_(std::move(watch)),
        reading_(std::move(reading)),
        context_(reading_->context),
        storage_(storage),
        first_listing_(std::move(present)) {}

  Discovery discover() override {
    Discovery found{.added = std::exchange(restored_, {})};
    const int64_t now = context_.task.scheduler().clock().steady_ns();
    if (first_listing_) {
      last_look_ns_ = last_news_ns_ = now;
      compare(*std::exchange(first_listing_, std::nullopt), found);
    }
    if (listing_ && listing_->ready()) {
      last_look_ns_ = listing_start_ns_;
      compare(std::exchange(listing_, std::nullopt)->take(), found);
    }
    const int64_t due_ns = last_look_ns_ + watch_.interval_ms * kNanosPerMilli;
    if (!listing_ && now < due_ns) context_.task.wake_at(due_ns);
    if (!listing_ && now >= due_ns) {
      listing_start_ns_ = now;
      listing_ = Pending<std::vector<FileInfo>>::blocking(
          context_.task, [pattern = watch_.pattern, &storage = storage_, &meter = context_.meter] {
            const MeteredIo io(meter);
            return pattern.list(storage);
          });
    }
    found.quiet_ns = last_look_ns_ - last_news_ns_;
    return found;
  }

  std::string name() const override { return watch_.pattern.shown(watch_.pattern.path()); }

  std::string save() const override {
    WatchState state{next_key_};
    for (const auto& [number, weak] : splits_) {
      if (const auto content = weak.lock()) {
        state.files.push_back({std::to_string(number), content->state()});
      }
    }
    return state.to_bytes(watch_.pattern);
  }

  void restore(std::string_view saved, ProgressByKey& splits, bool) override {
    WatchState state = WatchState::from_bytes(saved, watch_.pattern);
    next_key_ = state.next_key;
    std::erase_if(state.files, [&](const WatchedFile& one) { return !splits.contains(one.key); });
    find_again(state.files, *first_listing_, watch_.pattern, storage_, context_.warn);
    std::set<std::string> listed;
    for (const FileInfo& file : *first_listing_) listed.insert(file.path);
    for (const auto& [key, file, present_path] : state.files) {
      if (present_path.empty()) {
        const uint64_t offset = splits.extract(key).mapped().position.offset;
        warn_of_lost(file, offset, listed.contains(file.info.path));
        continue;
      }
      FollowedContent& content = follow(std::stoll(key), file, restored_);
      if (file.is_listed) continue;
      while_doing("read", watch_.pattern.shown(present_path),
                  [&] { content.open_at(present_path); });
    }
  }

 private:
  FollowedContent& follow(int64_t key, const FollowedFile& file,
                          std::vector<std::unique_ptr<Split>>& added) {
    const auto content = std::make_shared<FollowedContent>(
        watch_.interval_ms, watch_.is_single_file, file, storage_, *reading_);
    followed_[file.info.id] = content;
    splits_[key] = content;
    added.push_back(make_file_split(
        reading_, {watch_.pattern.shown(file.info.path), std::to_string(key), file.info}, content));
    return *content;
  }

  void warn_of_lost(const FollowedFile& file, uint64_t offset, bool is_replaced) const {
    const uint64_t size = std::max(file.info.size, file.mark.end());
    const bool was_read = (file.is_drained && file.mark.end() == size) ||
                          (offset == size && !has_compressed_name(file.info.path));
    is_replaced &= file.is_listed;
    // Files that were read are often cleared away.
    if (was_read && !is_replaced) return;
    context_.warn(fmt::format("{} was {} while the job was down{}{}",
                              printable(quote(watch_.pattern.shown(file.info.path))),
                              is_replaced ? "truncated or replaced" : "removed",
                              was_read ? "" : ", before all its rows were read",
                              is_replaced ? "; reading it from its start" : ""));
  }

  void compare(const std::vector<FileInfo>& files, Discovery& found) {
    std::erase_if(followed_, [&](const auto& entry) { return has_ended(*entry.second); });
    std::erase_if(splits_, [](const auto& entry) { return entry.second.expired(); });
    std::map<FileId, const FileInfo*> listed;
    for (const FileInfo& file : files) listed[file.id] = &file;
    for (const auto& [id, content] : followed_) {
      const auto file = listed.find(id);
      found.stirred |=
          content->observe(file == listed.end() ? nullptr : file->second, last_look_ns_);
    }
    for (const FileInfo& file : files) {
      if (!followed_.contains(file.id)) follow(next_key_++, {file}, found.added);
    }
    if (!found.stirred && found.added.empty()) return;
    last_news_ns_ = last_look_ns_;
    ration_descriptors();
  }

  void ration_descriptors() {
    std::vector<FollowedContent*> newest;
    newest.reserve(followed_.size());
    for (const auto& [id, content] : followed_) newest.push_back(content.get());
    std::ranges::stable_sort(newest, std::greater(),
                             [](const auto* c) { return c->info().modified_ns; });
    size_t listed = 0;
    size_t departed = 0;
    for (FollowedContent* content : newest) {
      if (content->is_listed()) {
        content->keep_open(++listed <= kKeptOpen);
      } else if (++departed > kKeptOpen) {
        content->abandon();
      }
    }
  }

  bool has_ended(const FollowedContent& content) const {
    if (!content.has_ended()) return false;
    const std::string name = printable(quote(watch_.pattern.shown(content.info().path)));
    if (content.was_cut_off()) {
      context_.warn(fmt::format("{} was truncated or rewritten; reading it from its start", name));
    } else if (content.unread_bytes() > 0) {
      context_.warn(fmt::format("{} was removed before its last {} could be read", name,
                                format_bytes(content.unread_bytes())));
    }
    return true;
  }

  Watch watch_;
  std::shared_ptr<const FileReading> reading_;
  const SourceContext& context_;
  Storage& storage_;
  std::map<FileId, std::shared_ptr<FollowedContent>> followed_;
  // By key. A file that is no longer followed stays here while its split has rows.
  std::map<int64_t, std::weak_ptr<const FollowedContent>> splits_;
  int64_t next_key_ = 0;
  std::vector<std::unique_ptr<Split>> restored_;

  std::optional<std::vector<FileInfo>> first_listing_;
  std::optional<Pending<std::vector<FileInfo>>> listing_;
  int64_t listing_start_ns_ = 0;
  int64_t last_look_ns_ = 0;
  int64_t last_news_ns_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_watched_source(Watch watch, const std::vector<FileInfo>& present,
                                            std::shared_ptr<const FileReading> reading,
                                            Storage& storage) {
  return std::make_unique<WatchedSource>(std::move(watch), present, std::move(reading), storage);
}

}  // namespace weir
