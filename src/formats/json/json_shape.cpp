#include "formats/json/json_shape.h"

#include <algorithm>
#include <array>

#include "formats/json/quick_values.h"

namespace weir {
namespace {

// The lines that a step has yet to read, and where it notes that it began in each.
struct Pass {
  const char* text;
  std::span<LineCursor> cursors;
  const BytePattern& pattern;
  uint32_t* starts;
};

template <typename Fits, typename Read>
[[gnu::noinline]] std::span<LineCursor> advance(const Pass pass, const Fits fits, const Read read) {
  const size_t size = pass.pattern.size();
  LineCursor* kept = pass.cursors.data();
  for (const LineCursor& cursor : pass.cursors) {
    const size_t line = cursor.line;
    const char* at = pass.text + (pass.starts[line] = cursor.offset);
    if (!fits(at)) [[unlikely]]
      continue;
    at = read(at + size, line);
    if (!at) [[unlikely]]
      continue;
    *kept++ = std::bit_cast<LineCursor>(line << 32 | (at - pass.text));
  }
  return {pass.cursors.data(), kept};
}

// Moves each cursor past the pattern and then past what `read` takes, and keeps those that could.
template <typename Read>
std::span<LineCursor> advance(const Pass& pass, const Read& read) {
  return pass.pattern.with_test([&](const auto& fits) { return advance(pass, fits, read); });
}

std::span<LineCursor> read_strings(const Pass& pass, StagedColumn& column) {
  auto* values = column.values<StringView>();
  bool points_into_text = false;
  const auto cursors = advance(pass, [&, values](const char* at, uint32_t line) {
    return stage_string(at, column, line, values[line], points_into_text);
  });
  if (points_into_text) column.retain_text();
  return cursors;
}

template <typename Quick>
std::span<LineCursor> read_numbers(const Pass& pass, StagedColumn& column, Quick quick) {
  auto* values = column.values<typename Quick::Value>();
  return advance(pass, [&column, values, quick](const char* at, uint32_t line) {
    return stage_number(at, column, line, values[line], quick);
  });
}

// `text` is moved on by the value's offset from where its step began.
[[gnu::noinline]] void capture(const char* text, const uint32_t* starts,
                               std::span<const LineCursor> cursors, size_t width,
                               StagedColumn& column) {
  const auto each_line = [&]<typename T>(T* values, auto take) {
    for (const LineCursor& cursor : cursors) values[cursor.line] = take(text + starts[cursor.line]);
  };
  if (column.type().is_text()) {
    if (width > StringView::kInlineBytes) column.retain_text();
    each_line(column.values<StringView>(),
              [=](const char* at) { return StringView::from_padded(at, width); });
  } else {
    const auto count = static_cast<int>(width);
    each_line(column.values<int64_t>(), [=](const char* at) { return value_of_digits(at, count); });
  }
}

}  // namespace

class JsonShape::Learner {
 public:
  Learner(std::string_view line, const JsonReadOptions& options) : rest_(line), options_(options) {}

  bool add_object(const JsonTreeNode& object, StagedColumn& row, int depth) {
    if (depth == kMostQuickDepth) return false;
    std::vector<const JsonTreeNode*> members(row.type().fields().size());
    match_members(object, row.type().fields(), members.data());
    for (size_t i = 0; i < members.size(); ++i) {
      if (members[i]) continue;
      if (options_.fail_on_missing_field) return false;
      shape_.absent_.push_back(&row.child(i));
    }
    for (const JsonTreeNode* member = object.begin(); member != object.end();
         member = member->end()) {
      const size_t field = std::ranges::find(members, member) - members.begin();
      if (field == members.size()) {
        add_value(member->value, nullptr);
      } else if (!add_wanted(*member, row.child(field), depth)) {
        return false;
      }
    }
    return true;
  }

  JsonShape finish() {
    shape_.suffix_ = rest_;
    shape_.plan_steps();
    return std::move(shape_);
  }

 private:
  bool add_wanted(const JsonTreeNode& node, StagedColumn& column, int depth) {
    if (!column.type().is_nested()) {
      add_value(node.value, &column);
      return !node.is_container();
    }
    if (node.value.kind == JsonKind::Null) {
      shape_.absent_.push_back(&column);
      return true;
    }
    return column.type().kind() == TypeKind::Row && node.value.kind == JsonKind::Object &&
           add_object(node, column, depth + 1);
  }

  void add_value(const JsonToken& value, StagedColumn* column) {
    const size_t quote = value.kind == JsonKind::String ? 1 : 0;
    const size_t start = value.text.data() - quote - rest_.data();
    const std::string_view written = rest_.substr(start, value.text.size() + 2 * quote);
    shape_.values_.push_back(
        {std::string(rest_.substr(0, start)), column, value.kind, Form::of(written, column)});
    rest_.remove_prefix(start + written.size());
  }

  std::string_view rest_;  // After the last value so far.
  const JsonReadOptions& options_;
  JsonShape shape_;
};

std::optional<JsonShape> JsonShape::learn(std::string_view line, const JsonTreeNode& record,
                                          StagedColumn& row, const JsonReadOptions& options) {
  Learner learner(line, options);
  if (record.value.kind != JsonKind::Object || !learner.add_object(record, row, 0)) {
    return std::nullopt;
  }
  return learner.finish();
}

JsonShape::Form JsonShape::Form::of(std::string_view value, const StagedColumn* column) {
  const bool is_quoted = value.starts_with('"');
  if (is_quoted && (!column || column->type().is_text())) {
    const bool is_plain = end_of_plain_string(value.data()) == &value.back();
    return is_plain ? Form{Kind::Text, value.size() - 2} : Form();
  }
  if (is_quoted) value = value.substr(1, value.size() - 2);
  const int count = count_digits(value.data());
  if (std::cmp_not_equal(count, value.size()) || !is_usual_whole(value.data(), count)) return {};
  // Any number of that many digits must fit.
  if (column && (!column->type().is_integer() ||
                 kNarrowPowersOfTen[count] > INT64_MAX >> (64 - column->type().integer_bits())))
    return {};
  return {is_quoted ? Kind::QuotedDigits : Kind::Digits, value.size()};
}

void JsonShape::plan_steps() {
  steps_.assign(1, {});
  for (size_t i = 0; i < values_.size(); ++i) {
    const auto& [prefix, column, seen, form] = values_[i];
    Step& step = steps_.back();
    step.pattern.add_literal(prefix);
    if (form.kind == Form::Kind::Any) {
      step.value = i;
      steps_.emplace_back();
      continue;
    }
    const std::string_view quote = form.kind == Form::Kind::Digits ? "" : "\"";
    step.pattern.add_literal(quote);
    if (column) step.captures.push_back({column, step.pattern.size(), form.width});
    form.kind == Form::Kind::Text ? step.pattern.add_text(form.width)
                                  : step.pattern.add_digits(form.width);
    step.pattern.add_literal(quote);
  }
  steps_.back().pattern.add_literal(suffix_);
}

bool JsonShape::loosen(const char* at) {
  // It stops at the first difference, and so never passes a newline.
  const auto skip = [&](std::string_view literal) {
    return std::ranges::all_of(literal, [&](char c) { return *at++ == c; });
  };
  std::vector<Form*> varying;
  for (Value& value : values_) {
    const char* end = skip(value.prefix) ? skip_value(at) : nullptr;
    if (!end) return false;
    if (value.form != Form() && value.form != Form::of({at, end}, value.column))
      varying.push_back(&value.form);
    at = end;
  }
  if (!skip(suffix_) || varying.empty()) return false;
  for (Form* form : varying) *form = {};
  plan_steps();
  return true;
}

std::span<LineCursor> JsonShape::read(const char* text, std::span<LineCursor> cursors) const {
  std::array<uint32_t, StagedColumn::kBlockLines> starts;
  for (const Step& step : steps_) {
    cursors = read_step(step, text, cursors, starts.data());
    if (cursors.empty()) return cursors;
    for (const auto& [column, offset, width] : step.captures)
      capture(text + offset, starts.data(), cursors, width, *column);
  }
  for (StagedColumn* column : absent_) {
    for (const LineCursor cursor : cursors) column->set_null(cursor.line);
  }
  return cursors;
}

std::span<LineCursor> JsonShape::read_step(const Step& step, const char* text,
                                           std::span<LineCursor> cursors, uint32_t* starts) const {
  const Pass pass{text, cursors, step.pattern, starts};
  if (!step.value) return advance(pass, [](const char* at, uint32_t) { return at; });
  const Value& value = values_[*step.value];
  if (!value.column) {
    if (value.seen == JsonKind::Integer)
      return advance(pass, [](const char* at, uint32_t) { return skip_integer(at); });
    return advance(pass, [](const char* at, uint32_t) { return skip_value(at); });
  }
  StagedColumn& column = *value.column;
  if (column.type().is_text()) return read_strings(pass, column);
  const bool is_number = visit_quick_reader(
      column.type(), [&](auto quick) { cursors = read_numbers(pass, column, quick); });
  if (is_number) return cursors;
  return advance(pass,
                 [&](const char* at, uint32_t line) { return stage_scalar(at, column, line); });
}

}  // namespace weir
