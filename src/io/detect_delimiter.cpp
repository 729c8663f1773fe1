#include "io/detect_delimiter.hpp"

#include <fmt/format.h>

#include <compare>
#include <cstdint>
#include <optional>

#include "io/plain_rows.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr int rows_sampled = 256;

/// Greater is better, member by member. One bad row must be reported, and not make another
/// delimiter win, so the exact share of rows comes late.
struct fit {
  bool most_rows_agree;
  std::int64_t fewer_stray_quotes;
  bool is_tab;  // Hardly ever part of a cell.
  std::size_t sure_delimiters;
  double share_agreeing;

  auto operator<=>(const fit&) const = default;  // NOLINT(*-nullptr): it sees a 0 that is not here.
};

/// Those of the first row, without commas that may be part of a number or of a phrase.
std::size_t count_sure_delimiters(std::string_view sample, dialect rules) {
  const auto is_digit = [&](std::size_t at) {
    return at < sample.size() && sample[at] >= '0' && sample[at] <= '9';
  };
  std::size_t sure = 0;
  for (const std::size_t at : find_delimiters(sample, rules)) {
    const bool may_be_text =
        (is_digit(at - 1) && is_digit(at + 1)) || sample.substr(at + 1, 1) == " ";
    sure += rules.delimiter == ',' && may_be_text ? 0 : 1;
  }
  return sure;
}

std::optional<fit> fit_of(std::string_view sample, dialect rules) {
  sample = skip_blank_rows(sample, rules.delimiter);
  const row_shape first = measure_row(sample, rules);
  if (first.fields == 1) return std::nullopt;

  int rows = 0;
  int agreeing = 0;
  std::size_t stray_quotes = first.stray_quotes;
  for (std::string_view rest = sample.substr(first.size); !rest.empty() && rows < rows_sampled;) {
    const row_shape shape = measure_row(rest, rules);
    rest.remove_prefix(shape.size);
    const bool may_be_cut_off = !shape.has_line_end && shape.fields < first.fields && rows > 0;
    if (shape.is_blank || may_be_cut_off) continue;
    ++rows;
    agreeing += shape.fields == first.fields ? 1 : 0;
    stray_quotes += shape.stray_quotes;
  }
  return fit{2 * agreeing >= rows, -static_cast<std::int64_t>(stray_quotes),
             rules.delimiter == '\t', count_sure_delimiters(sample, rules),
             (agreeing + 1.0) / (rows + 1)};
}

}  // namespace

std::string_view skip_blank_rows(std::string_view sample, char delimiter) {
  for (;;) {
    const row_shape shape = measure_row(sample, {delimiter, false});
    if (!shape.is_blank || sample.empty()) return sample;
    sample.remove_prefix(shape.size);
  }
}

char detect_delimiter(std::string_view sample, bool quoting, const std::string& file) {
  char best = ',';
  std::optional<fit> best_fit;
  char rival = 0;
  for (const char candidate : {',', ';', '\t', '|'}) {
    const std::optional<fit> found = fit_of(sample, {candidate, quoting});
    if (found && found == best_fit) rival = candidate;
    if (found <= best_fit) continue;
    best = candidate;
    best_fit = found;
    rival = 0;
  }
  if (rival != 0)
    throw input_error({file}, fmt::format("the delimiter could be \"{}\" or \"{}\"", best, rival),
                      "Say which with --delimiter.");
  return best;
}

}  // namespace twinfold::detail
