#include <fmt/core.h>

#include "base/io_error.h"
#include "base/text.h"
#include "connectors/catalog.h"
#include "connectors/file/listed_source.h"
#include "connectors/file/part_committer.h"
#include "connectors/file/part_files.h"
#include "connectors/file/watched_source.h"
#include "formats/charset.h"

namespace weir {
namespace {

// "debezium-json" gives "json".
std::string extension_for(const std::string& format) {
  return format.substr(format.rfind('-') + 1);
}

Unpacking read_unpacking(OptionReader& options, const Format& format) {
  constexpr std::string_view kCharset = "source.charset";
  Unpacking unpacking{format.reads_text(), options.text(kCharset)};
  if (!unpacking.charset) return unpacking;
  if (!unpacking.is_text)
    options.reject(kCharset, "this table reads bytes and not text; remove the option");
  if (!Charset::is_known(*unpacking.charset))
    options.reject(kCharset, "give one that iconv -l lists, such as 'windows-1251' or 'Shift_JIS'");
  return unpacking;
}

class Filesystem final : public Connector {
 public:
  Filesystem(const TableDefinition& table, OptionReader& options)
      : pattern_(options),
        partitioning_(std::make_shared<const Partitioning>(table, options)),
        format_(make_format(options, partitioning_->file_schema(), table.span)),
        unpacking_(read_unpacking(options, *format_)),
        extension_(extension_for(ascii_lower(trim(*options.text("format"))))),
        watch_interval_ms_(options.duration_ms("source.monitor-interval")),
        rolling_(options) {
    if (watch_interval_ms_ == 0) options.reject("source.monitor-interval", "give at least '1 ms'");
    if (pattern_.is_standard_stream() && !partitioning_->empty()) {
      options.reject("path", "a table with PARTITIONED BY needs a folder");
    }
    options.choice("source.report-statistics", {"ALL", "NONE"});
    read_policy.ignore_errors_option = format_->ignore_errors_option();
    read_policy.ignore_errors = format_->ignores_errors();
  }

  std::string_view kind() const override { return "filesystem"; }
  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  bool updates() const override { return format_->holds_changes(); }
  bool takes_updates() const override { return format_->holds_changes(); }
  bool can_be_partitioned() const override { return true; }
  bool writes_through_environment() const override { return true; }
  bool is_endless() const override { return watch_interval_ms_ || pattern_.is_standard_stream(); }
  Schema metadata() const override { return file_metadata(); }
  bool writes_standard_output() const override { return pattern_.is_standard_stream(); }
  bool reads_standard_input() const override { return pattern_.is_standard_stream(); }

  void check_source(const RunEnvironment& environment) const override {
    if (!pattern_.is_standard_stream()) list_checked(environment.storage);
  }

  bool can_replay(const RunEnvironment& environment) const override {
    if (pattern_.is_standard_stream()) return false;
    return std::ranges::count(list_checked(environment.storage), FileInfo::Kind::Stream,
                              &FileInfo::kind) == 0;
  }

  std::optional<std::vector<std::string>> splits_to_share(
      const RunEnvironment& environment) const override {
    if (is_endless() || updates()) return std::nullopt;
    std::vector<std::string> keys;
    for (const FileInfo& file : list_checked(environment.storage))
      keys.push_back(pattern_.relative(file.path));
    return keys.size() > 1 ? std::optional(std::move(keys)) : std::nullopt;
  }

  std::unique_ptr<Source> open_source(const ReadRequest& request) const override {
    Storage& storage = request.environment.storage;
    const auto reading =
        std::make_shared<const FileReading>(format_, unpacking_, partitioning_, request);
    std::vector<FileInfo> files = {{"-", FileInfo::Kind::Stream}};
    if (!pattern_.is_standard_stream()) files = list_checked(storage);

    const bool is_single = files.size() == 1 && files[0].path == pattern_.path();
    if (watch_interval_ms_ && !(is_single && files[0].kind == FileInfo::Kind::Stream)) {
      return make_watched_source({pattern_, *watch_interval_ms_, is_single}, files, reading,
                                 storage);
    }
    if (files.empty()) {
      request.context.warn(fmt::format(
          "there are no files to read in {}\n  hint: names that start with '.' or '_' are skipped",
          printable(quote(pattern_.shown(pattern_.path())))));
    }
    return make_listed_source(pattern_, files, reading, request);
  }

  std::unique_ptr<Sink> open_sink(const WriteRequest& request) const override {
    if (unpacking_.charset && !Charset(*unpacking_.charset).is_utf8()) {
      throw SqlError(pattern_.span(),
                     "files are written in UTF-8, so they would be misread from this table",
                     "remove 'source.charset' from a table that is written to");
    }
    const std::unique_ptr<Encoder> encoder = format_->make_encoder();
    TextEncoding encoding{[format = format_] { return format->make_encoder(); }};
    if (pattern_.is_standard_stream()) return make_output_sink(encoding, request);
    if (!partitioning_->empty()) {
      encoding.split = [keys = partitioning_](const Batch& batch) { return keys->split(batch); };
    }
    PartFiles parts{pattern_, rolling_, extension_};
    encoder->begin(parts.header);
    encoder->end(parts.footer);
    return make_text_sink(encoding, make_part_files(std::move(parts), request), request);
  }

  std::unique_ptr<Committer> open_committer(const CommitRequest& request) const override {
    if (pattern_.is_standard_stream()) return nullptr;
    return std::make_unique<PartCommitter>(pattern_, request);
  }

 private:
  std::vector<FileInfo> list_checked(Storage& storage) const {
    return before_start(pattern_.span(), [&] {
      std::vector<FileInfo> files = pattern_.list(storage);
      const bool may_come = watch_interval_ms_ && pattern_.is_glob();
      if (files.empty() && !may_come && !storage.stat(pattern_.path())) {
        throw pattern_.not_found(storage);
      }
      for (const FileInfo& file : files) {
        if (file.kind == FileInfo::Kind::Stream || watch_interval_ms_) continue;
        while_doing("read", pattern_.shown(file.path), [&] { storage.open_file(file.path); });
      }
      return files;
    });
  }

  PathPattern pattern_;
  std::shared_ptr<const Partitioning> partitioning_;
  std::shared_ptr<const Format> format_;
  Unpacking unpacking_;
  std::string extension_;
  std::optional<int64_t> watch_interval_ms_;
  RollingPolicy rolling_;
};

}  // namespace

std::unique_ptr<Connector> make_filesystem(const TableDefinition& table, OptionReader& options) {
  return std::make_unique<Filesystem>(table, options);
}

}  // namespace weir
