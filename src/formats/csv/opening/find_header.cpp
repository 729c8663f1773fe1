// To skip a row of data is far worse than to stop at a title, so a row is passed over only where a
// later one is plainly the better header.
#include "formats/csv/opening/find_header.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "formats/csv/opening/first_row.hpp"

namespace twinfold::detail {
namespace {

class header_finder {
 public:
  header_finder(const row_sample& rows, const table_hints& hints) : rows_(rows), hints_(hints) {
    // The latter half of the rows is the least likely to hold notes.
    std::vector<std::span<const cell_kind>> last;
    const std::size_t count = std::clamp<std::size_t>(rows.count_of_width(width_, 0) / 2, 1, 8);
    for (std::size_t index = rows.size(); index-- > 0 && last.size() < count;) {
      if (rows[index].width() != width_) continue;
      last.push_back(rows.kinds(index));
      most_filled_ = std::max(most_filled_, filled(index));
    }
    columns_ = kinds_of_columns(last, width_);
  }

  std::size_t find() const {
    const std::size_t shaped = width_ == 1 ? 0 : find_by_shape();
    if (!hints_.columns || !hints_.may_use_names(width_) || has_names(shaped)) return shaped;
    return find_by_names().value_or(shaped);
  }

 private:
  std::size_t filled(std::size_t index) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        rows_.cells(index), [](std::string_view cell) { return !strip_spaces(cell).empty(); }));
  }
  row_fit fit(std::size_t index) const { return {rows_.kinds(index), columns_}; }
  bool has_names(std::size_t index) const { return hints_.are_named_in(rows_.cells(index)); }
  bool is_hashed(std::size_t index) const { return rows_[index].text.starts_with('#'); }
  bool is_note(std::size_t index) const {
    return is_hashed(index) || 2 * filled(index) <= most_filled_;
  }
  bool all_above(std::size_t end, bool (header_finder::*test)(std::size_t) const) const {
    for (std::size_t index = 0; index < end; ++index)
      if (!(this->*test)(index)) return false;
    return true;
  }

  /// Of the rows that have the names and stand apart from the one above, the likeliest header.
  std::optional<std::size_t> find_by_names() const {
    std::optional<std::size_t> best;
    std::tuple<bool, bool, bool> best_score;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      if (!has_names(index)) continue;
      const std::size_t width = rows_[index].width();
      const row_fit own(rows_.kinds(index), rows_.columns_from(index + 1, width));
      const bool starts_table = index == 0 || rows_[index].follows_blank || own.names != 0 ||
                                rows_[index - 1].width() != width || is_hashed(index - 1) ||
                                2 * filled(index - 1) <= filled(index);
      const bool has_rows = index + 1 < rows_.size() && rows_[index + 1].width() == width;
      const std::tuple score(own.values == 0, has_rows, own.names != 0);
      if (!starts_table || (own.values > own.names && index != 0) || (best && score <= best_score))
        continue;
      best = index;
      best_score = score;
    }
    return best;
  }

  std::size_t find_by_shape() const {
    // First for a header that names every column in use, numbers among them; then for any.
    for (const bool is_strict : {true, false}) {
      const std::size_t least_filled = is_strict ? most_filled_ : most_filled_ / 2 + 1;
      std::size_t first = 0;
      while (first < rows_.size() && !could_be_header(first, least_filled)) ++first;
      if (first == rows_.size()) continue;
      if (fit(first).values != 0) {
        if (!is_strict && is_data_below_notes(first)) return first;
        continue;
      }
      const std::size_t best = find_set_off_header(first, least_filled);
      if (is_strict && best != 0 && fit(best).names == 0) continue;
      if (best == 0 || is_convincing(best)) return find_table_above(best).value_or(best);
    }
    return 0;
  }

  /// Spreadsheets pad a title with delimiters, so a row that ends empty needs `least_filled` cells.
  bool could_be_header(std::size_t index, std::size_t least_filled) const {
    const std::size_t width = rows_[index].width();
    const bool fits =
        width == width_ || (width == width_ + 1 && rows_.ends_in_delimiter(index)) ||
        (width + 1 == width_ && rows_.ends_in_delimiter(rows_.size() - 1) && most_filled_ < width_);
    if (!fits) return false;
    const std::vector<std::string>& cells = rows_.cells(index);
    return (!cells.empty() && !strip_spaces(cells.back()).empty()) || filled(index) >= least_filled;
  }

  /// A note may be as wide as the table, but then blank lines or `#` signs set it off.
  std::size_t find_set_off_header(std::size_t first, std::size_t least_filled) const {
    constexpr std::size_t most_notes = 16;
    bool all_have_hashes = true;
    for (std::size_t index = 0; index + 1 < rows_.size(); ++index) {
      if (index > first && could_be_header(index, least_filled)) {
        if (fit(index).values != 0) break;
        const bool is_set_off = (rows_[index].follows_blank && !rows_[index + 1].follows_blank) ||
                                (all_have_hashes && !is_hashed(index));
        if (is_set_off && fit(index).names != 0) return index;
        if (index > first + most_notes && !all_have_hashes) break;
      }
      all_have_hashes = all_have_hashes && is_hashed(index);
    }
    return first;
  }

  bool is_convincing(std::size_t header) const {
    const std::size_t below = rows_.size() - header - 1;
    if (2 * rows_.count_of_width(width_, header + 1) < below) return false;
    if (rows_[header].follows_blank || (below != 0 && fit(header).names != 0)) return true;
    return below != 0 && all_above(header, &header_finder::is_note) && is_surely_split(header);
  }

  bool is_surely_split(std::size_t index) const {
    return count_sure_delimiters(rows_[index].text, rows_.syntax().dialect) != 0;
  }

  /// Whether a table with no header starts at `first`.
  bool is_data_below_notes(std::size_t first) const {
    // A header may have a # too, and be a field short.
    if (first == 0 || (width_ > 2 && rows_[first - 1].width() + 1 == width_)) return false;
    if (all_above(first, &header_finder::is_hashed)) return true;
    return !hints_.may_use_names(width_) && !rows_[0].text.starts_with('"') &&
           all_above(first, &header_finder::is_note) && is_surely_split(first) &&
           judge_first_row(rows_, first, rows_.cells(first)).is == first_row::verdict::data;
  }

  /// The first row above `end` that names a column of numbers or dates, and so is no note.
  std::optional<std::size_t> find_table_above(std::size_t end) const {
    for (std::size_t header = 0; header + 1 < end; ++header) {
      const std::size_t width = rows_[header].width();
      if (is_hashed(header) || filled(header) < 2 ||
          std::ranges::any_of(rows_.kinds(header), [](cell_kind kind) {
            return is_typed(kind) && kind != cell_kind::year;
          }))
        continue;
      std::size_t last = header + 1;
      while (last < end && !rows_[last].follows_blank && rows_[last].width() == width) ++last;
      // Notes often come as pairs of a label and a value.
      const bool may_be_pairs = filled(header) == 2;
      if (last - header < (may_be_pairs ? 3U : 2U) || (may_be_pairs && !hints_.columns)) continue;
      for (std::size_t column = 0; column < rows_.kinds(header).size(); ++column)
        if (rows_.kinds(header)[column] != cell_kind::missing &&
            is_one_type(column, header + 1, last))
          return header;
    }
    return std::nullopt;
  }

  bool is_one_type(std::size_t column, std::size_t first, std::size_t end) const {
    std::size_t numbers = 0;
    std::size_t dates = 0;
    for (std::size_t index = first; index < end; ++index) {
      if (column >= rows_.kinds(index).size()) return false;
      numbers += is_numeric(rows_.kinds(index)[column]) ? 1 : 0;
      dates += rows_.kinds(index)[column] == cell_kind::date ? 1 : 0;
    }
    return std::max(numbers, dates) == end - first;
  }

  const row_sample& rows_;
  const table_hints& hints_;
  std::size_t width_ = rows_.usual_width();
  std::vector<column_kind> columns_;
  std::size_t most_filled_ = 0;
};

}  // namespace

std::size_t find_header(const row_sample& rows, const table_hints& hints) {
  if (rows.size() < 2 || rows.usual_width() > most_columns) return 0;
  return header_finder(rows, hints).find();
}

}  // namespace twinfold::detail
