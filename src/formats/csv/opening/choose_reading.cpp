#include "formats/csv/opening/choose_reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <compare>
#include <cstdint>

#include "core/text.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/opening/find_header.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr std::string_view usual_delimiters = ",;\t|\x01";

/// Greater is better, member by member. One bad row must be reported, and not make another
/// delimiter win, so the exact share of rows comes late.
struct reading_score {
  bool has_asked_names;
  bool most_rows_agree;
  bool most_have_one_more;
  std::int64_t fewer_stray_quotes;
  bool is_control_character;  // Hardly ever part of a cell.
  std::size_t sure_delimiters;
  std::int64_t fewer_notes;
  double share_agreeing;

  bool needs_no_excuse() const {
    return fewer_notes == 0 && share_agreeing == 1 && sure_delimiters != 0;
  }
  // NOLINTNEXTLINE(*-nullptr): it sees a 0 that is not here.
  auto operator<=>(const reading_score&) const = default;
};

/// The sample as one delimiter reads it.
class candidate {
 public:
  candidate(const reading_choice& choice, char delimiter)
      : choice_(choice),
        quotes_(detect_quotes(choice.sample, syntax_with(delimiter, {}), choice.options)),
        rows_(choice.sample, syntax_with(delimiter, quotes_.style), choice.missing),
        header_(choice.options.header && !choice.options.skip ? find_header(rows_, choice.hints)
                                                              : 0) {}

  std::size_t width() const { return rows_.size() == 0 ? 0 : rows_[header_].width(); }
  bool has_rows_of_width(std::size_t wanted) const {
    return width() == wanted ||
           (width() + 1 == wanted &&
            2 * rows_.count_of_width(wanted, header_) >= rows_.size() - header_);
  }

  bool splits_rows() const { return rows_.usual_width() > 1; }

  reading chosen() const {
    const char* start = header_ == 0 ? choice_.sample.data() : rows_[header_].text.data();
    return {rows_.syntax().dialect.delimiter, quotes_,
            static_cast<std::size_t>(start - choice_.sample.data())};
  }

  /// Nothing where the delimiter does not split the header.
  std::optional<reading_score> score() const {
    if (width() == 0 || (width() == 1 && !may_have_row_names())) return std::nullopt;
    const dialect rules = rows_.syntax().dialect;
    const std::size_t count = rows_.size() - header_;
    const std::size_t wider = rows_.count_of_width(width() + 1, header_);
    const std::size_t agreeing = rows_.count_of_width(width(), header_) +
                                 (rows_.end_in_extra_delimiter(header_) ? wider : 0);
    std::size_t stray_quotes = 0;
    for (const row_sample::row& row : rows_.rows().subspan(header_))
      stray_quotes += row.shape.stray_quotes;
    return reading_score{choice_.options.header && choice_.hints.are_named_in(rows_.cells(header_)),
                         2 * agreeing > count,
                         2 * agreeing <= count && 2 * wider >= count,
                         -static_cast<std::int64_t>(stray_quotes),
                         rules.delimiter < ' ',
                         count_sure_delimiters(rows_[header_].text, rules),
                         -static_cast<std::int64_t>(header_),
                         static_cast<double>(agreeing) / static_cast<double>(count)};
  }

  /// A single column has no delimiter to show, but its numbers may have commas.
  bool has_commas_only_in_numbers() const {
    return splits_rows() && std::ranges::all_of(rows_.rows(), [](const auto& row) {
             return row.width() == 1 || could_be_number(row.text);
           });
  }

 private:
  row_syntax syntax_with(char delimiter, quote_style quotes) const {
    row_syntax syntax = choice_.syntax;
    syntax.dialect.delimiter = delimiter;
    syntax.quotes = quotes;
    return syntax;
  }

  /// R quotes both the one name and the names of the rows.
  bool may_have_row_names() const {
    return header_ + 1 < rows_.size() && rows_[header_ + 1].width() == 2 &&
           (choice_.options.unnamed ||
            (rows_[header_].text.starts_with('"') && rows_[header_ + 1].text.starts_with('"')));
  }

  const reading_choice& choice_;
  detected_quotes quotes_;
  row_sample rows_;
  std::size_t header_;
};

/// The first lines without what is quoted under any delimiter.
std::string unquoted_start(std::string_view sample, bool quoting) {
  std::size_t start = 0;
  while (sample.substr(start).starts_with("##"))
    start += first_line_of(sample.substr(start)).whole_size();
  const std::string_view rest = sample.substr(start);
  sample = sample.substr(0, start + first_lines(rest, rest.size(), 2 * row_sample::most_rows).size);

  const auto is_boundary = [&](std::size_t at) {
    return at >= sample.size() || holds(usual_delimiters, sample[at]) || is_white_space(sample[at]);
  };
  std::string text;
  std::size_t copied = 0;
  for (std::size_t open = sample.find('"'); quoting && open < sample.size();
       open = sample.find('"', std::max(open + 1, copied))) {
    if (!is_boundary(open - 1)) continue;
    std::size_t close = sample.find('"', open + 1);
    while (close < sample.size() && sample.substr(close + 1).starts_with('"'))
      close = sample.find('"', close + 2);
    if (close >= sample.size() || !is_boundary(close + 1)) continue;
    text += sample.substr(copied, open - copied);
    copied = close + 1;
  }
  return text += sample.substr(copied);
}

}  // namespace

reading reading_choice::with_delimiter(char delimiter) const {
  return candidate(*this, delimiter).chosen();
}

std::optional<reading> reading_choice::with_width(char delimiter, std::size_t width) const {
  const candidate tried(*this, delimiter);
  return width > 1 && tried.has_rows_of_width(width) ? std::optional(tried.chosen()) : std::nullopt;
}

reading reading_choice::best(const std::string& file) const {
  using scored = std::pair<reading_score, reading>;
  std::vector<scored> fits;
  const std::string start = unquoted_start(sample, syntax.dialect.quoting);
  for (const char delimiter : usual_delimiters) {
    if (start.find(delimiter) == std::string::npos) continue;
    const candidate tried(*this, delimiter);
    if (const auto score = tried.score()) fits.emplace_back(*score, tried.chosen());
  }
  if (fits.empty()) {
    const candidate commas(*this, ',');
    if (commas.has_commas_only_in_numbers()) return with_delimiter(';');
    // Quotes that open in the middle of a line, as in a web log, would not shield their commas.
    return commas.splits_rows() && start.find(',') == std::string::npos ? with_delimiter('\x01')
                                                                        : commas.chosen();
  }
  if (std::ranges::any_of(fits, &reading_score::needs_no_excuse, &scored::first))
    std::erase_if(fits, [](const scored& each) {
      return each.first.fewer_notes != 0 && !each.first.has_asked_names;
    });

  std::ranges::stable_sort(fits, std::greater(), &scored::first);
  if (fits.size() > 1 && fits[0].first == fits[1].first)
    throw input_error({file},
                      fmt::format("the delimiter could be {} or {}",
                                  quote_for_message({&fits[0].second.delimiter, 1}),
                                  quote_for_message({&fits[1].second.delimiter, 1})),
                      "Say which with --delimiter.");
  return fits[0].second;
}

}  // namespace twinfold::detail
