#include "twinfold/io/input.hpp"

#include "formats/jsonl/late_fields.hpp"
#include "formats/plan_table.hpp"

namespace twinfold {

using namespace detail;

input<bytes> lines(std::vector<source> sources, const text_options& options) {
  return plan_text(std::move(sources), record_kind::lines, options);
}

input<bytes> words(std::vector<source> sources, const text_options& options) {
  return plan_text(std::move(sources), record_kind::words, options);
}

shared_plan detail::plan_items(std::vector<source> sources, std::size_t item_size) {
  return share({.sources = list_files(std::move(sources)).files,
                .kind = record_kind::items,
                .item_size = item_size});
}

table_input rows(std::vector<source> sources, const table_options& options) {
  return plan_rows(list_files(std::move(sources)), options, {});
}

std::vector<std::string> table_input::columns() const {
  return jsonl::with_all_fields(plan_of(*this)).selected_names->names();
}

std::vector<std::size_t> table_input::find_columns(std::string_view names) const {
  std::vector<std::size_t> positions;
  for (const named_column& column : plan_of(*this).find_columns(names))
    positions.push_back(column.position);
  return positions;
}

table_input table_input::select(const std::vector<std::size_t>& texts,
                                const std::vector<std::size_t>& numbers) const {
  std::vector<std::size_t> positions = texts;
  positions.insert(positions.end(), numbers.begin(), numbers.end());
  input_plan narrowed = plan_of(*this);
  narrowed.number_count = static_cast<std::uint32_t>(numbers.size());
  narrowed.select(std::move(positions));
  return table_input(share(std::move(narrowed)));
}

}  // namespace twinfold
