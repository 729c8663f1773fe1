#include "twinfold/io/input.hpp"

#include <fmt/format.h>

#include <charconv>
#include <numeric>

#include "core/text.hpp"
#include "io/input_plan.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold {
namespace {

using detail::input_plan;
using detail::record_kind;

detail::shared_plan share(input_plan plan) {
  return std::make_shared<const input_plan>(std::move(plan));
}

std::optional<std::size_t> numbered_column(std::string_view text, std::size_t count) {
  std::size_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size() || number == 0 || number > count)
    return std::nullopt;
  return number - 1;
}

void check_delimiter(const table_options& options) {
  const char delimiter = options.delimiter.value_or(',');
  if (delimiter == '\n' || delimiter == '\r' || (delimiter == '"' && options.quoting))
    throw usage_error("a line end or a quote cannot be the delimiter",
                      "Give --delimiter another character.");
}

}  // namespace

input<bytes> lines(std::vector<source> sources) {
  return input<bytes>(share({.sources = std::move(sources), .kind = record_kind::lines}));
}

input<bytes> words(std::vector<source> sources) {
  return input<bytes>(share({.sources = std::move(sources), .kind = record_kind::words}));
}

detail::shared_plan detail::plan_items(std::vector<source> sources, std::size_t item_size) {
  return share({.sources = std::move(sources), .kind = record_kind::items, .item_size = item_size});
}

table_input rows(std::vector<source> sources, const table_options& options) {
  check_delimiter(options);
  input_plan plan{.sources = std::move(sources), .kind = record_kind::rows, .table = options};
  auto first = plan.sources.begin();
  for (; first != plan.sources.end(); ++first) {
    plan.first = detail::open_table(std::make_shared<detail::byte_source>(*first), options);
    if (!plan.first.columns.empty() || first + 1 == plan.sources.end()) break;
  }
  plan.sources.erase(plan.sources.begin(), first);
  if (plan.first.bytes && plan.first.bytes->size()) plan.first.bytes.reset();
  plan.selected.resize(plan.first.columns.size());
  std::iota(plan.selected.begin(), plan.selected.end(), 0);
  return table_input(share(std::move(plan)));
}

std::vector<std::string> table_input::columns() const {
  const input_plan& plan = plan_of(*this);
  std::vector<std::string> names;
  for (const std::size_t position : plan.selected) names.push_back(plan.first.columns[position]);
  return names;
}

std::vector<std::size_t> table_input::find_columns(std::string_view names) const {
  const input_plan& plan = plan_of(*this);
  const std::string file = plan.sources.empty() ? "" : detail::display_name(plan.sources[0]);
  const std::vector<std::string> known = columns();
  if (known.empty())
    throw input_error({file}, "there is no column " + detail::quote_for_message(names),
                      "The input has no rows; check that it is the right one.");
  if (const auto whole = detail::find_column(known, names, file)) return {*whole};

  std::vector<std::size_t> positions;
  for (const std::string_view name : detail::split(names, ',')) {
    auto position = detail::find_column(known, name, file);
    if (!position) position = numbered_column(name, known.size());
    if (!position && !plan.table.header)
      throw input_error({file}, "there is no column " + detail::quote_for_message(name),
                        fmt::format("With --no-header, give a number from 1 to {}.", known.size()));
    if (!position) detail::throw_unknown_column(known, name, file);
    positions.push_back(*position);
  }
  return positions;
}

table_input table_input::select(const std::vector<std::size_t>& texts,
                                const std::vector<std::size_t>& numbers) const {
  std::vector<std::size_t> positions = texts;
  positions.insert(positions.end(), numbers.begin(), numbers.end());
  const input_plan& plan = plan_of(*this);
  input_plan narrowed = plan;
  narrowed.selected.clear();
  narrowed.number_count = static_cast<std::uint32_t>(numbers.size());
  for (const std::size_t position : positions) {
    if (position >= plan.selected.size())
      throw usage_error(fmt::format("position {} is past the table's {}", position,
                                    detail::counted(plan.selected.size(), "column")),
                        "Positions count from 0; find_columns gives them for names.");
    narrowed.selected.push_back(plan.selected[position]);
  }
  return table_input(share(std::move(narrowed)));
}

}  // namespace twinfold
