#include "formats/csv/opening/row_sample.hpp"

#include <algorithm>
#include <map>

#include "formats/csv/opening/number_styles.hpp"

namespace twinfold::detail {
namespace {

using sampled = row_sample::row;

constexpr std::size_t rows_sampled = 256;
constexpr std::size_t rows_typed = 16;

bool ends_in_delimiter(const sampled& row, char delimiter) {
  return row.text.substr(0, row.shape.size - row.shape.end_size).ends_with(delimiter);
}

std::size_t count_sure_delimiters(std::string_view row, dialect rules) {
  const auto has_digit = [&](std::size_t at) { return at < row.size() && is_digit(row[at]); };
  const auto may_be_text = [&](std::size_t at) {
    return rules.delimiter == ',' &&
           ((has_digit(at - 1) && has_digit(at + 1)) || row.substr(at + 1, 1) == " ");
  };
  const std::vector<std::size_t> delimiters = find_delimiters(row, rules);
  return delimiters.size() -
         static_cast<std::size_t>(std::ranges::count_if(delimiters, may_be_text));
}

/// Tells notes from a header. To skip a row of data is far worse than to stop at a title, so a row
/// is passed over only where a later one is plainly the better header.
class header_finder {
 public:
  header_finder(std::span<const sampled> rows, const row_syntax& syntax, std::size_t width)
      : rows_(rows), syntax_(syntax), width_(width) {}

  std::size_t find() {
    if (width_ == 1 || width_ > most_columns) return 0;
    learn_from_last_rows();
    // First for a header that names every column in use, numbers among them; then for any.
    for (const bool is_strict : {true, false}) {
      least_filled_ = is_strict ? most_filled_ : most_filled_ / 2 + 1;
      std::size_t first = 0;
      while (first < rows_.size() && !could_be_header(first)) ++first;
      if (first == rows_.size() || look_of(first).has_data) continue;
      const std::size_t best = find_set_off_header(first);
      if (is_strict && best != 0 && !look_of(best).names_numbers) continue;
      if (best == 0 || is_convincing(best)) return best;
    }
    return 0;
  }

 private:
  struct row_look {
    std::size_t filled = 0;
    bool ends_empty = true;
    bool has_data = false;       // A number, other than a year, in a column of numbers.
    bool names_numbers = false;  // Text there.
  };

  std::vector<std::string> cells_of(std::size_t index) const {
    if (rows_[index].shape.unclosed_quote) return {};
    return split_row(rows_[index].text, syntax_);
  }

  static bool is_empty(std::string_view cell) { return strip_spaces(cell).empty(); }
  static bool is_text(std::string_view cell) {
    return !marks_missing(strip_spaces(cell)) && !could_be_number(cell);
  }

  /// From the latter half, which notes are least likely to reach.
  void learn_from_last_rows() {
    std::vector<bool> has_text(width_);
    is_numeric_.resize(width_);
    const std::size_t count = std::min(rows_typed, std::max(rows_.size() / 2, std::size_t{1}));
    for (std::size_t index = rows_.size(), seen = 0; index-- > 0 && seen < count;) {
      if (rows_[index].shape.fields != width_) continue;
      const std::vector<std::string> cells = cells_of(index);
      // With few rows the latter half may still take in the header.
      if (seen++ != 0 && look_of(cells).names_numbers && !look_of(cells).has_data) break;
      most_filled_ = std::max(most_filled_, look_of(cells).filled);
      for (std::size_t i = 0; i < cells.size(); ++i) {
        has_text[i] = has_text[i] || is_text(cells[i]);
        is_numeric_[i] = !has_text[i] && (is_numeric_[i] || could_be_number(cells[i]));
      }
    }
  }

  row_look look_of(std::size_t index) const { return look_of(cells_of(index)); }
  row_look look_of(const std::vector<std::string>& cells) const {
    row_look look;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string_view cell = cells[i];
      look.ends_empty = is_empty(cell);
      look.filled += look.ends_empty ? 0 : 1;
      if (i >= width_ || !is_numeric_[i]) continue;
      const bool is_year = cell.size() == 4 && cell >= "1800" && cell < "2200" &&
                           std::ranges::all_of(cell, is_digit);
      look.has_data = look.has_data || (could_be_number(cell) && !is_year);
      look.names_numbers = look.names_numbers || is_text(cell);
    }
    return look;
  }

  bool is_sparse(const row_look& look) const { return 2 * look.filled <= most_filled_; }

  bool could_be_header(std::size_t index) const {
    const std::size_t fields = rows_[index].shape.fields;
    const char delimiter = syntax_.dialect.delimiter;
    const bool fits = fields == width_ ||
                      (fields == width_ + 1 && ends_in_delimiter(rows_[index], delimiter)) ||
                      (fields + 1 == width_ && ends_in_delimiter(rows_.back(), delimiter) &&
                       most_filled_ < width_);
    if (!fits) return false;
    const row_look look = look_of(index);
    return !look.ends_empty ||
           look.filled >= least_filled_;  // Spreadsheets pad a title with delimiters.
  }

  /// A note may be as wide as the table, but then blank lines or `#` signs set it off.
  std::size_t find_set_off_header(std::size_t first) const {
    bool all_have_hashes = true;
    for (std::size_t index = 0; index + 1 < rows_.size(); ++index) {
      const sampled& row = rows_[index];
      if (index > first && could_be_header(index)) {
        const row_look look = look_of(index);
        if (look.has_data) break;
        const bool is_set_off = (row.follows_blank && !rows_[index + 1].follows_blank) ||
                                (all_have_hashes && !row.text.starts_with('#'));
        if (is_set_off && look.names_numbers) return index;
        if (index > first + rows_typed && !all_have_hashes) break;
      }
      all_have_hashes = all_have_hashes && row.text.starts_with('#');
    }
    return first;
  }

  bool is_convincing(std::size_t header) const {
    const auto below = rows_.subspan(header + 1);
    const auto agreeing = static_cast<std::size_t>(
        std::ranges::count(below, width_, [](const sampled& row) { return row.shape.fields; }));
    if (2 * agreeing < below.size()) return false;
    if (rows_[header].follows_blank || (!below.empty() && look_of(header).names_numbers))
      return true;
    for (std::size_t index = 0; index < header; ++index)
      if (!rows_[index].text.starts_with('#') && !is_sparse(look_of(index))) return false;
    return !below.empty() && count_sure_delimiters(rows_[header].text, syntax_.dialect) != 0;
  }

  std::span<const sampled> rows_;
  const row_syntax& syntax_;
  std::size_t width_;
  std::vector<bool> is_numeric_;
  std::size_t most_filled_ = 0;
  std::size_t least_filled_ = 0;  // Of a header that ends in an empty cell.
};

}  // namespace

row_sample::row_sample(std::string_view text, const row_syntax& syntax, bool may_have_notes)
    : syntax_(syntax) {
  std::map<std::size_t, std::size_t> counts = {{1, 0}};
  for (bool follows_blank = false; !text.empty() && rows_.size() < rows_sampled;) {
    const row_shape shape = measure_row(text, syntax);
    const bool may_be_cut_off =
        shape.end_size == 0 && rows_.size() > 1 && shape.fields < usual_width_;
    if (!shape.is_blank && !may_be_cut_off) {
      rows_.push_back({text.substr(0, shape.size), shape, follows_blank});
      if (shape.fields > 1 && ++counts[shape.fields] >= counts[usual_width_])
        usual_width_ = shape.fields;
    }
    follows_blank = shape.is_blank && !syntax.is_comment(text);
    text.remove_prefix(shape.size);
  }
  if (may_have_notes && rows_.size() > 1)
    notes_ = header_finder(rows_, syntax_, usual_width_).find();
}

std::size_t row_sample::greatest_width() const {
  std::size_t greatest = 0;
  for (const row& each : table()) greatest = std::max(greatest, each.shape.fields);
  return greatest;
}

bool row_sample::end_in_extra_delimiter() const {
  if (table().size() < 2) return false;
  const auto ending_so =
      static_cast<std::size_t>(std::ranges::count_if(table(), [&](const row& each) {
        return each.shape.fields == width() + 1 &&
               ends_in_delimiter(each, syntax_.dialect.delimiter);
      }));
  return 2 * ending_so >= table().size();
}

std::size_t row_sample::sure_delimiters() const {
  return table().empty() ? 0 : count_sure_delimiters(table().front().text, syntax_.dialect);
}

}  // namespace twinfold::detail
