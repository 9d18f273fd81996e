#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "formats/infer/json_survey.h"

namespace weir {
namespace {

bool is_object(const JsonTreeNode* node) { return node && node->value.kind == JsonKind::Object; }

// The members of a record that Debezium would have written.
struct ChangeEvent {
  explicit ChangeEvent(const JsonTreeNode& record) {
    static const Schema kNames = {{"before", {}}, {"after", {}}, {"op", {}}, {"payload", {}}};
    std::array<const JsonTreeNode*, 4> members{};
    match_members(record, kNames, members.data());
    is_enveloped = !members[2] && is_object(members[3]);
    is_tombstone = members[3] && members[3]->value.kind == JsonKind::Null;
    if (is_enveloped) match_members(*members[3], kNames, members.data());
    rows = {members[0], members[1]};
    const std::string_view op = members[2] ? members[2]->value.text : "";
    is_valid = op.size() == 1 && std::string_view("crud").find(op) != op.npos &&
               std::ranges::any_of(rows, is_object);
  }

  std::array<const JsonTreeNode*, 2> rows{};
  bool is_valid = false;
  bool is_enveloped = false;
  bool is_tombstone = false;
};

bool holds_integers(const Type& type) {
  return type.is_integer() || std::ranges::any_of(type.fields(), holds_integers, &Field::type);
}

class JsonGuess {
 public:
  explicit JsonGuess(SpellingSurvey& spelling) : spelling_(spelling) {}

  void add_file(const FileSample& sample) {
    survey_.start_file();
    for (size_t i = 0; i < sample.pieces.size(); ++i) {
      for (std::string_view rest = sample.piece(i); !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        add_line(trim(line));
      }
    }
  }

  TableGuess finish(bool is_whole) {
    guess_.columns = survey_.fields();
    if (guess_.columns.empty()) {
      throw RunError("no line is a JSON object with fields", "write one whole object on each line");
    }
    if (survey_.leaves_out_fields()) {
      guess_.notes.emplace_back(
          "Fields are left out: there are too many, or their names are empty or unprintable.");
    }
    const std::string format = holds_changes_ ? "debezium-json" : "json";
    guess_.options.emplace_back("format", format);
    if (is_enveloped_) guess_.options.emplace_back(format + ".schema-include", "true");
    if (!is_whole && holds_integers(Type::row(guess_.columns))) {
      guess_.options.emplace_back(format + ".fail-on-fraction", "true");
    }
    survey_.report({}, objects_, guess_);
    // The times of old rows come again with every change.
    if (holds_changes_) guess_.times.clear();
    return std::move(guess_);
  }

 private:
  void add_line(std::string_view line) {
    if (line.empty() || (holds_changes_ && line == "null")) return;
    if (tree_.parse(line) != JsonTree::Status::Ok) return count(false);
    const JsonTreeNode& root = tree_.root();
    if (is_object(&root)) return count(add_record(root));
    for (const JsonTreeNode* element = root.begin(); element != root.end();
         element = element->end()) {
      count(is_object(element) && add_record(*element));
    }
  }

  // Returns whether it can be read.
  bool add_record(const JsonTreeNode& record) {
    if (objects_++ == 0) {
      const ChangeEvent first(record);
      holds_changes_ = first.is_valid;
      is_enveloped_ = first.is_valid && first.is_enveloped;
    }
    if (!holds_changes_) return survey_.add(record, spelling_);
    const ChangeEvent event(record);
    if (!event.is_valid) return event.is_tombstone;
    return std::ranges::all_of(event.rows, [&](const JsonTreeNode* row) {
      return !is_object(row) || survey_.add(*row, spelling_);
    });
  }

  void count(bool is_readable) {
    ++guess_.records;
    guess_.bad_records += !is_readable;
  }

  SpellingSurvey& spelling_;
  JsonTree tree_;
  JsonSurvey survey_;
  uint64_t objects_ = 0;
  bool holds_changes_ = false;
  bool is_enveloped_ = false;
  TableGuess guess_;
};

}  // namespace

TableGuess guess_json_table(std::span<const FileSample> samples, bool is_whole,
                            SpellingSurvey& spelling) {
  JsonGuess guess(spelling);
  for (const FileSample& sample : samples) guess.add_file(sample);
  return guess.finish(is_whole);
}

}  // namespace weir
