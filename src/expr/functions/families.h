#pragma once

namespace weir {

class FunctionCatalog;

// One for each file of this folder.
void add_comparisons(FunctionCatalog& catalog);
void add_logic(FunctionCatalog& catalog);
void add_conditionals(FunctionCatalog& catalog);
void add_arithmetic(FunctionCatalog& catalog);
void add_math(FunctionCatalog& catalog);
void add_rounding(FunctionCatalog& catalog);
void add_strings(FunctionCatalog& catalog);
void add_letter_case(FunctionCatalog& catalog);
void add_printf(FunctionCatalog& catalog);
void add_string_search(FunctionCatalog& catalog);
void add_like(FunctionCatalog& catalog);
void add_regular_expressions(FunctionCatalog& catalog);
void add_encodings(FunctionCatalog& catalog);
void add_hashes(FunctionCatalog& catalog);
void add_character_sets(FunctionCatalog& catalog);
void add_urls(FunctionCatalog& catalog);
void add_time_arithmetic(FunctionCatalog& catalog);
void add_time_fields(FunctionCatalog& catalog);
void add_time_conversions(FunctionCatalog& catalog);
void add_changing_values(FunctionCatalog& catalog);
void add_collections(FunctionCatalog& catalog);
void add_array_functions(FunctionCatalog& catalog);
void add_map_functions(FunctionCatalog& catalog);
void add_json_queries(FunctionCatalog& catalog);
void add_json_builders(FunctionCatalog& catalog);
void add_inspections(FunctionCatalog& catalog);

// In the order of the manual.
inline constexpr void (*kFunctionFamilies[])(FunctionCatalog&) = {
    add_comparisons,
    add_logic,
    add_conditionals,
    add_arithmetic,
    add_math,
    add_rounding,
    add_strings,
    add_letter_case,
    add_printf,
    add_string_search,
    add_like,
    add_regular_expressions,
    add_encodings,
    add_hashes,
    add_character_sets,
    add_urls,
    add_time_arithmetic,
    add_time_fields,
    add_time_conversions,
    add_changing_values,
    add_collections,
    add_array_functions,
    add_map_functions,
    add_json_queries,
    add_json_builders,
    add_inspections,
};

}  // namespace weir
