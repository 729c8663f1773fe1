#include "twinfold/io/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "formats/bytes/decode.hpp"
#include "formats/input_plan.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/record_position.hpp"

namespace twinfold {
namespace {

using detail::input_plan;
using detail::record_kind;

detail::shared_plan share(input_plan plan) {
  if (plan.dropped_sources + plan.sources.size() > record_position::most_sources)
    throw usage_error(fmt::format("there are over {} sources", record_position::most_sources),
                      "Join some of the files.");
  if (plan.sources.size() > 1 && std::ranges::any_of(plan.sources, [](const source& each) {
        return column_source_of(each) != nullptr;
      }))
    throw usage_error("a frame cannot be read together with other sources",
                      "Join them into one frame first.");
  return std::make_shared<const input_plan>(std::move(plan));
}

bool has_line_end(std::string_view text) {
  return text.find_first_of("\r\n") != std::string_view::npos;
}

void check(const table_options& options) {
  detail::check_encoding(options.encoding);
  const char delimiter = options.delimiter.value_or(',');
  if (has_line_end({&delimiter, 1}) || (delimiter == '"' && options.quoting))
    throw usage_error("a line end or a quote cannot be the delimiter",
                      "Give --delimiter another character.");
  if (options.delimiter && options.split_at_blanks)
    throw usage_error("rows cannot be split both at a delimiter and at blanks",
                      "Ask for one of the two.");
  if (options.split_at_blanks && options.escape == escape_style::none)
    throw usage_error(R"(rows that are split at blanks always have \" for a quote)",
                      "Leave --escape out, or give --delimiter ' '.");
  if (has_line_end(options.comment) || std::ranges::any_of(options.missing, has_line_end))
    throw usage_error("a comment prefix or a missing marker cannot hold a line end",
                      "Give --comment and --missing text of one line.");
  if (options.symbol.size() > detail::number_style::longest_symbol ||
      options.symbol.find_first_of("0123456789+-()") != std::string::npos ||
      options.symbol == "." || options.symbol == ",")
    throw usage_error(
        "the symbol cannot be " + detail::quote_for_message(options.symbol),
        fmt::format("Give --symbol up to {} bytes with no digit or sign, like $ or CHF.",
                    detail::number_style::longest_symbol));
}

input<bytes> text_input(std::vector<source> sources, record_kind kind,
                        const text_options& options) {
  detail::check_encoding(options.encoding);
  return input<bytes>(share(
      {.sources = std::move(sources), .kind = kind, .table = {.encoding = options.encoding}}));
}

}  // namespace

input<bytes> lines(std::vector<source> sources, const text_options& options) {
  return text_input(std::move(sources), record_kind::lines, options);
}

input<bytes> words(std::vector<source> sources, const text_options& options) {
  return text_input(std::move(sources), record_kind::words, options);
}

detail::shared_plan detail::plan_items(std::vector<source> sources, std::size_t item_size) {
  return share({.sources = std::move(sources), .kind = record_kind::items, .item_size = item_size});
}

table_input rows(std::vector<source> sources, const table_options& options) {
  return detail::plan_rows(std::move(sources), options, {});
}

table_input detail::plan_rows(std::vector<source> sources, const table_options& options,
                              const table_hints& hints) {
  return plan_rows(std::move(sources), options, hints,
                   [&](const source& origin) { return open_table(origin, options, hints); });
}

table_input detail::plan_rows(std::vector<source> sources, const table_options& options,
                              const table_hints& hints,
                              const std::function<open_source(const source&)>& open) {
  check(options);
  input_plan plan{
      .sources = std::move(sources), .kind = record_kind::rows, .table = options, .hints = hints};
  auto first = plan.sources.begin();
  if (const column_source* typed = plan.typed()) {
    plan.first.has_header = true;
    plan.first.header_line = column_index::no_line;
    plan.first.columns = typed->names();
  }
  for (; plan.typed() == nullptr && first != plan.sources.end(); ++first) {
    plan.first = open(*first);
    if (!plan.first.columns.empty() || first + 1 == plan.sources.end()) break;
  }
  plan.dropped_sources = static_cast<std::size_t>(first - plan.sources.begin());
  plan.sources.erase(plan.sources.begin(), first);
  if (!plan.sources.empty() && detail::probe_size(plan.sources[0])) plan.first.bytes.reset();
  std::vector<std::size_t> all(plan.first.columns.size());
  std::iota(all.begin(), all.end(), 0);
  plan.select(std::move(all));
  return table_input(share(std::move(plan)));
}

std::vector<std::string> table_input::columns() const {
  return plan_of(*this).selected_names->names();
}

std::vector<std::size_t> table_input::find_columns(std::string_view names) const {
  std::vector<std::size_t> positions;
  for (const detail::named_column& column : plan_of(*this).find_columns(names))
    positions.push_back(column.position);
  return positions;
}

table_input table_input::select(const std::vector<std::size_t>& texts,
                                const std::vector<std::size_t>& numbers) const {
  std::vector<std::size_t> positions = texts;
  positions.insert(positions.end(), numbers.begin(), numbers.end());
  const input_plan& plan = plan_of(*this);
  input_plan narrowed = plan;
  narrowed.number_count = static_cast<std::uint32_t>(numbers.size());
  for (std::size_t& position : positions) {
    if (position >= plan.selected.size())
      throw usage_error(fmt::format("position {} is past the table's {}", position,
                                    detail::counted(plan.selected.size(), "column")),
                        "Positions count from 0; find_columns gives them for names.");
    position = plan.selected[position];
  }
  narrowed.select(std::move(positions));
  return table_input(share(std::move(narrowed)));
}

}  // namespace twinfold
