#include "formats/csv/opening/detect_delimiter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>

#include "formats/csv/opening/number_styles.hpp"
#include "formats/csv/opening/row_sample.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

/// Greater is better, member by member. One bad row must be reported, and not make another
/// delimiter win, so the exact share of rows comes late.
struct fit {
  bool most_rows_agree;
  std::int64_t fewer_stray_quotes;
  bool is_tab;  // Hardly ever part of a cell.
  std::size_t sure_delimiters;
  std::int64_t fewer_notes;
  double share_agreeing;

  bool needs_no_excuse() const {
    return fewer_notes == 0 && share_agreeing == 1 && sure_delimiters != 0;
  }
  auto operator<=>(const fit&) const = default;  // NOLINT(*-nullptr): it sees a 0 that is not here.
};

std::optional<fit> fit_of(const row_sample& rows, char delimiter) {
  if (rows.width() <= 1) return std::nullopt;
  const std::size_t width = rows.width();
  const bool one_side_ends_in_delimiter = rows.end_in_extra_delimiter();
  std::size_t agreeing = 0;
  std::size_t stray_quotes = 0;
  for (const row_sample::row& row : rows.table()) {
    agreeing +=
        row.shape.fields == width || (one_side_ends_in_delimiter && row.shape.fields == width + 1)
            ? 1
            : 0;
    stray_quotes += row.shape.stray_quotes;
  }
  return fit{2 * agreeing > rows.table().size(),
             -static_cast<std::int64_t>(stray_quotes),
             delimiter == '\t',
             rows.sure_delimiters(),
             -static_cast<std::int64_t>(rows.notes()),
             static_cast<double>(agreeing) / static_cast<double>(rows.table().size())};
}

/// A single column has no delimiter to show, but its numbers may have commas.
bool has_commas_only_in_numbers(const row_sample& rows) {
  const auto is_whole = [](const row_sample::row& row) {
    return row.shape.fields == 1 ||
           could_be_number(row.text.substr(0, row.shape.size - row.shape.end_size));
  };
  return rows.greatest_width() > 1 && std::ranges::all_of(rows.table(), is_whole);
}

}  // namespace

char detect_delimiter(std::string_view sample, row_syntax syntax, bool may_have_notes,
                      const std::string& file) {
  std::vector<std::pair<fit, char>> fits;
  for (const char candidate : {',', ';', '\t', '|'}) {
    syntax.dialect.delimiter = candidate;
    if (const auto found = fit_of({sample, syntax, may_have_notes}, candidate))
      fits.emplace_back(*found, candidate);
  }
  if (fits.empty()) {
    syntax.dialect.delimiter = ',';
    return has_commas_only_in_numbers({sample, syntax, false}) ? ';' : ',';
  }
  if (std::ranges::any_of(fits, [](const auto& each) { return each.first.needs_no_excuse(); }))
    std::erase_if(fits, [](const auto& each) { return each.first.fewer_notes != 0; });

  std::ranges::stable_sort(fits, std::greater(), &std::pair<fit, char>::first);
  if (fits.size() > 1 && fits[0].first == fits[1].first)
    throw input_error(
        {file},
        fmt::format(R"(the delimiter could be "{}" or "{}")", fits[0].second, fits[1].second),
        "Say which with --delimiter.");
  return fits[0].second;
}

}  // namespace twinfold::detail
