#include <array>
#include <numeric>

#include "columns/cpu/numbers.hpp"
#include "columns/read_number.hpp"
#include "formats/input_plan.hpp"
#include "fuzz/target.hpp"
#include "support/compare_rows.hpp"
#include "support/describe_number.hpp"

namespace fuzz {

using namespace twinfold::detail;
using twinfold::source;

namespace {

twinfold::table_options choose_row_options(settings& chosen) {
  twinfold::table_options options;
  options.quoting = chosen.below(4) != 3;
  options.comment = std::array{"", "", "#", "//"}[chosen.below(4)];
  options.ragged = chosen.below(4) == 3;
  options.skip_bad_rows = chosen.flag();
  return options;
}

/// The table with what was reported beside it, or the error.
std::string group_or_fail(const std::string& text, const twinfold::group_options& options,
                          const twinfold::context& ctx) {
  try {
    twinfold::report table = twinfold::group({source::memory(text)}, options, ctx);
    std::string said = table.to_string();
    for (const auto* lines : {&table.stats().warnings, &table.stats().first_bad_rows})
      for (const std::string& line : *lines) said += line;
    return said + std::to_string(table.stats().bad_rows);
  } catch (const twinfold::input_error& failure) {
    return failure.what();
  }
}

}  // namespace

std::string check_rows(settings chosen, const std::string& text) {
  chosen.choose_instruction_set();
  twinfold::table_options options = choose_row_options(chosen);
  options.delimiter = ',';
  options.skip = 0;
  const std::vector<std::size_t> columns[] = {{0, 1, 2}, {1, 1, 0}};
  const twinfold::context ctx = chosen.choose_context();
  try {
    twinfold::rows(source::memory("a,b,c\n" + text), options);
  } catch (const twinfold::input_error&) {
    return "";  // It is taken for a binary file.
  }
  return test::compare_rows("a,b,c\n" + text, options, columns[chosen.below(2)], ctx);
}

/// Each line is a cell, so that a column mixes short, long and odd ones.
std::string check_numbers(settings chosen, const std::string& text) {
  chosen.choose_instruction_set();
  number_style style{.rule = static_cast<decimal_rule>(chosen.below(4))};
  const std::string_view symbol = std::array{"", "$", "€", "%"}[chosen.below(4)];
  style.symbol_size = static_cast<std::uint8_t>(symbol.copy(style.symbol_bytes, symbol.size()));

  // What follows a cell must not matter, so here nothing parts one from the next.
  std::string joined;
  std::vector<field_span> spans(1);
  for (const char byte : text) {
    if (byte == '\n')
      spans.push_back({spans.back().end, spans.back().end});
    else
      spans.back().end = static_cast<std::uint32_t>((joined += byte).size());
  }
  joined.append(text_padding, '7');
  std::vector<fixed_point> numbers(spans.size());
  read_numbers({joined.data(), spans.data(), 1, numbers.data(), 1, spans.size(), style});

  for (std::size_t i = 0; i < spans.size(); ++i) {
    const std::string cell = joined.substr(spans[i].begin, spans[i].end - spans[i].begin);
    if (test::describe(numbers[i]) != test::describe(read_any_fixed_point(cell, style)))
      return "the readers differ on " + cell;
  }
  return "";
}

std::string check_dialect(settings chosen, const std::string& text) {
  chosen.choose_instruction_set();
  twinfold::table_options options = choose_row_options(chosen);
  const unsigned form = chosen.below(16);
  options.header = form % 4 != 3;
  options.split_at_blanks = form == 10 || form == 11;
  options.skip_footer = form == 9 ? 1 : 0;
  if (form >= 13) options.escape = twinfold::escape_style::backslash;
  const twinfold::context ctx = chosen.choose_context();

  std::vector<std::size_t> columns;
  try {
    const twinfold::table_input table = twinfold::rows(source::memory(text), options);
    if (plan_of(table).first.storage == "UTF-8" && !plan_of(table).first.splits_at_blanks)
      columns.resize(table.columns().size());
  } catch (const twinfold::error&) {
    return "";  // It may be taken for a format that the options are not for.
  }
  std::iota(columns.begin(), columns.end(), 0);
  if (!columns.empty() && options.skip_footer == 0)
    if (std::string fault = test::compare_rows(text, options, columns, ctx); !fault.empty())
      return fault;

  const twinfold::group_options sums{.by = {chosen.flag() ? "1" : "k"},
                                     .aggregates = {{twinfold::aggregate_kind::sum, "2"}},
                                     .table = options};
  const std::string in_chunks = group_or_fail(text, sums, ctx);
  const std::string whole = group_or_fail(
      text, sums,
      twinfold::context({.device = twinfold::device::cpu, .threads = 1, .chunk_size = 1 << 14}));
  return in_chunks == whole ? "" : "in chunks it gives " + in_chunks + "\nbut whole " + whole;
}

}  // namespace fuzz
