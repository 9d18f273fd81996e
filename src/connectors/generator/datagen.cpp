#include <algorithm>

#include "connectors/catalog.h"
#include "connectors/generator/datagen_field.h"
#include "connectors/generator/draws.h"
#include "connectors/generator/generated_source.h"

namespace weir {
namespace {

class Datagen final : public Connector {
 public:
  Datagen(const TableDefinition& table, OptionReader& options)
      : schema_(table.record_schema()),
        rate_(options.integer("rows-per-second", 1, INT64_MAX).value_or(10'000)),
        rows_(options.integer("number-of-rows", 0, INT64_MAX).value_or(UINT64_MAX)),
        seed_(options.integer("seed", 0, INT64_MAX)) {
    for (size_t i = 0; i < schema_.size(); ++i) {
      fields_.push_back(make_datagen_field(schema_[i].type, "fields." + schema_[i].name, options,
                                           table.columns[i].span));
      rows_ = std::min(rows_, fields_.back().rows);
      row_bytes_ += fields_.back().bytes;
    }
  }

  std::string_view kind() const override { return "datagen"; }
  bool is_readable() const override { return true; }
  bool is_writable() const override { return false; }
  bool is_endless() const override { return rows_ == UINT64_MAX; }
  bool is_live() const override { return is_endless() && !seed_; }
  std::optional<double> own_pace() const override { return rate_; }

  std::unique_ptr<Source> open_source(const ReadRequest& request) const override {
    const Clock& clock = request.context.task.scheduler().clock();
    const std::vector columns(request.columns.begin(), request.columns.end());
    const auto make_rows = [this, &clock, columns](const GeneratorOrigin& origin, uint64_t first,
                                                   size_t count) {
      const uint64_t seed = seed_.value_or(origin.seed);
      Batch batch{.rows = count};
      const Timestamp now = clock.now();
      for (const size_t column : columns) {
        // Each column has its own draws, so its values do not depend on which others are read.
        const uint64_t column_seed = mix(seed) + column;
        ColumnBuilder builder(schema_[column].type, count);
        for (uint64_t number = first; number < first + count; ++number) {
          DatagenRow row{number, draws_for_row(column_seed, number), now};
          fields_[column].append(row, builder);
        }
        batch.columns.push_back(builder.finish());
      }
      return batch;
    };
    return make_generated_source(
        {.name = "the generator",
         .make_rows = make_rows,
         .rows = rows_,
         .rows_per_second = static_cast<double>(rate_),
         .origin = {request.environment.run_id + stable_hash(request.table.name), clock.now()},
         .rows_per_chore = std::clamp<size_t>((1 << 20) / row_bytes_, 1, 4096)},
        request.context);
  }

 private:
  Schema schema_;
  int64_t rate_;
  uint64_t rows_;
  std::optional<int64_t> seed_;
  std::vector<DatagenField> fields_;
  uint64_t row_bytes_ = 1;
};

}  // namespace

std::unique_ptr<Connector> make_datagen(const TableDefinition& table, OptionReader& options) {
  return std::make_unique<Datagen>(table, options);
}

}  // namespace weir
