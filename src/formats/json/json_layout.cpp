#include "formats/json/json_layout.h"

#include <algorithm>

#include "base/text.h"
#include "formats/json/json_document.h"
#include "formats/json/json_head.h"
#include "formats/text_start.h"

namespace weir {
namespace {

// The whole lines of the head, or the first if that is longer.
std::string_view first_lines(const Head& head) {
  if (head.ends_input && head.text.size() <= Head::kBytes) return head.text;
  const size_t last = head.text.rfind('\n', Head::kBytes);
  return head.text.substr(0, last == std::string_view::npos ? head.text.find('\n') : last);
}

}  // namespace

std::shared_ptr<const InputLayout> inspect_json(Head head, JsonRecords records) {
  const std::optional<size_t> mark_bytes = head.is_enough() ? take_text_start(head) : std::nullopt;
  if (!mark_bytes) return nullptr;
  const std::optional<bool> is_document = is_json_document(head.text, head.ends_input);
  if (!is_document) return nullptr;
  const bool is_array = starts_array(head.text);

  JsonReadOptions& options = records.options;
  Conventions& conventions = *options.conventions;
  options.western = western_of(head);
  JsonHead seen(records.declared, options.western);
  if (*is_document) {
    const DocumentLines first(head.text, Head::kBytes, head.ends_input, is_array);
    if (first.starts.empty() && !first.damage && !head.ends_input &&
        head.text.size() <= Head::kBytes)
      return nullptr;
    seen.read(first.lines);
  } else {
    seen.read(first_lines(head));
  }
  if (conventions.date_orders == kAnyOrder) conventions.date_orders = seen.date_orders();
  // The fast parsers would not know a name in that encoding.
  if (options.western == Western::Yes) options.learn_shapes = false;

  const auto make_decoder = [make = records.make_decoder, options, is_document, is_array] {
    return *is_document ? as_document_decoder(make(options), is_array) : make(options);
  };
  return std::make_shared<InputLayout>(
      InputLayout{.make_decoder = make_decoder,
                  .preamble_bytes = *mark_bytes,
                  .has_line_records = !*is_document,
                  .absent = seen.absent(records.rows_at, records.wanted)});
}

}  // namespace weir
