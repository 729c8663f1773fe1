#include "formats/csv/opening/read_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/text.hpp"
#include "formats/csv/faults.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/opening/access_log.hpp"
#include "formats/csv/opening/column_index.hpp"
#include "formats/csv/opening/first_row.hpp"
#include "formats/csv/opening/leading_lines.hpp"
#include "formats/csv/opening/remarks.hpp"
#include "formats/csv/remedies.hpp"

namespace twinfold::detail {
namespace {

using verdict = first_row::verdict;

class header_reader {
 public:
  /// `table.columns` has the cells of the first row, which has `size` bytes.
  header_reader(open_source& table, const header_request& request, std::size_t size)
      : table_(table),
        options_(request.options),
        hints_(request.hints),
        earlier_(request.earlier),
        size_(size),
        sample_(sample_of(table)),
        rows_(sample_, table.syntax(), table.layout.missing) {}

  /// Where a space follows every delimiter, it is part of that and of no cell.
  void trim_if_spaced() {
    const auto is_spaced = [&](const row_sample::row& row) {
      return has_spaces_after_delimiters(row.text, table_.syntax());
    };
    const auto has_a_space = [&](const auto& row) {
      return std::ranges::any_of(split_row(row.text, table_.syntax()) | std::views::drop(1),
                                 [](const std::string& cell) { return cell.starts_with(' '); });
    };
    if (!hints_.columns || hints_.keeps_spaces || rows_.size() < 2 || !is_spaced(rows_[0])) return;
    if (!std::ranges::all_of(rows_.rows(), is_spaced)) {
      if (!table_.layout.trims && std::ranges::any_of(rows_.rows().subspan(1), has_a_space))
        table_.warnings.emplace_back(table_.header_line,
                                     "a space follows some delimiters but not all, so keys keep "
                                     "theirs. To take them off, give --trim.");
      return;
    }
    table_.layout.trims = true;
    for (std::string& name : table_.columns) name = std::string(strip_spaces(name));
  }

  /// Returns false where the row is data.
  bool take_header(bool is_declared_data) {
    const bool uses_names = hints_.may_use_names(table_.columns.size());
    if (table_.columns.size() == 1 && !uses_names && !options_.delimiter && rows_.size() > 1 &&
        looks_split_at_blanks(table_, rows_[1].text))
      warn(fmt::format("the table is read as one column. {}", blanks_remedy));
    if (!options_.header) return false;
    const bool may_guess = options_.detect_header && !uses_names;
    if (is_declared_data && may_guess) return false;
    if (earlier_ == nullptr || earlier_->has_header) place_short_header();
    const first_row first = judge_first_row(rows_, 0, table_.columns);
    if (earlier_ != nullptr && !earlier_->has_header &&
        (!first.names_types || first.is != verdict::header))
      return false;
    if (earlier_ == nullptr && may_guess && first.is == verdict::data) {
      warn(
          "the first row looks like data, and is read as with --no-header. If it names the "
          "columns, give --header.");
      return false;
    }
    if (earlier_ == nullptr && options_.detect_header) warn_of_doubts(first, uses_names);
    table_.has_header = true;
    table_.kinds = rows_.columns_from(1, table_.columns.size());
    remark_on_rows_below_header(table_, rows_);
    settle_widths();
    const bool is_sure =
        first.names_types || (table_.columns.size() > 1 && !first.has_values &&
                              !first.shares_cells && (first.is == verdict::header || !may_guess));
    if (is_sure && !table_.first_row.empty() && size_ < sample_.size())
      table_.header = {table_.first_row, sample_.substr(size_)};
    return true;
  }

  void take_names(std::vector<std::string> names) {
    table_.has_header = !names.empty();
    if (table_.has_header) {
      table_.columns = std::move(names);
      table_.first_row.clear();
    } else {
      if (options_.ragged)
        for (const row_sample::row& row : rows_.rows())
          table_.columns.resize(std::clamp(row.width(), table_.columns.size(), most_columns));
      for (std::size_t i = 0; i < table_.columns.size(); ++i)
        table_.columns[i] = std::to_string(i + 1);
    }
    table_.kinds = rows_.columns_from(0, table_.columns.size());
    const auto count = static_cast<std::uint32_t>(table_.field_count());
    table_.layout.widths = {count, options_.ragged ? 1 : count,
                            options_.ragged ? std::uint32_t{most_columns} : count};
  }

  /// From `--names` or `--log`.
  void take_given_names() {
    const std::vector<std::string>& names = options_.names;
    if (options_.log)
      name_log_columns(table_, *options_.log);
    else if (names.size() != table_.columns.size() && !options_.ragged)
      throw input_error({table_.bytes->name(), table_.first_line},
                        fmt::format("the row has {}, but --names has {}",
                                    counted(table_.columns.size(), "field"), names.size()),
                        "Give a name for each column, or check --delimiter and --skip.");
    else if (fold_names(names) == fold_names(table_.columns) ||
             judge_first_row(rows_, 0, table_.columns).names_types)
      warn(
          "the first row looks like a header, and was counted as data. To leave it out, give "
          "--skip 1.");
    table_.has_given_names = true;
    take_names(options_.log ? table_.columns : names);
  }

 private:
  void warn(std::string text) { table_.warnings.emplace_back(table_.header_line, std::move(text)); }

  void settle_widths() {
    const auto count = static_cast<std::uint32_t>(table_.columns.size());
    row_widths& widths = table_.layout.widths = {count, count, count};
    if (options_.ragged)
      widths = {count, 1, most_columns};
    else if (table_.unnamed)
      return;
    else if (rows_.end_in_extra_delimiter(0))
      widths = {count + 1, count, count + 1, true};
    else if (count > 1 && table_.columns.back().empty())
      widths = {rows_.usual_width() + 1 == count ? count - 1 : count, count - 1, count};
  }

  bool are_names_quoted() const {
    const std::string_view header = table_.first_row;
    const dialect rules = table_.syntax().dialect;
    return rules.quoting && header.starts_with('"') && header.ends_with('"');
  }

  bool is_one_short() const {
    const std::size_t width = table_.columns.size();
    const std::size_t wider =
        rows_.count_of_width(width + 1, std::min<std::size_t>(1, rows_.size()));
    if (wider == 0 || options_.unnamed) return wider != 0;
    std::size_t ending_empty = 0;
    for (std::size_t index = 1; index < rows_.size(); ++index)
      ending_empty += rows_.ends_in_delimiter(index) ? 1 : 0;
    if (rows_.count_of_width(width, 1) != 0 || 10 * wider < 9 * (rows_.size() - 1)) return false;
    if (are_names_quoted()) return ending_empty < wider;
    return width > 1 && !rows_.end_in_extra_delimiter(0) &&
           std::ranges::none_of(rows_.kinds(0), [](cell_kind kind) {
             return kind == cell_kind::number || kind == cell_kind::date;
           });
  }

  /// The column under which more of the asked ones hold the numbers or dates that they need.
  std::optional<unnamed_column> unnamed_by_types() const {
    if (!hints_.columns) return std::nullopt;
    const std::vector<std::string> names = fold_names(table_.columns);
    const std::vector<column_kind> below = rows_.columns_from(1, names.size() + 1);
    std::size_t fitting[2] = {};  // By the shift of the names.
    for (const asked_column& asked : *hints_.columns) {
      const std::optional<std::size_t> position = asked.find_in(names);
      if (!position || asked.needs == asked_column::content::anything) continue;
      for (const std::size_t shift : {0U, 1U}) {
        const cell_kind kind = below[*position + shift].kind;
        const bool wants_dates = asked.needs == asked_column::content::dates;
        fitting[shift] += (wants_dates ? kind == cell_kind::date : is_numeric(kind)) ? 1 : 0;
      }
    }
    if (fitting[0] == fitting[1]) return std::nullopt;
    return fitting[1] > fitting[0] ? unnamed_column::first : unnamed_column::last;
  }

  void place_short_header() {
    using enum unnamed_column;
    if (!is_one_short()) return;
    std::optional<unnamed_column>& unnamed = table_.unnamed = options_.unnamed;
    if (!unnamed && earlier_ != nullptr) unnamed = earlier_->unnamed;
    if (!unnamed) unnamed = unnamed_by_types();
    if (!unnamed && are_names_quoted()) unnamed = first;
    // Columns that are given by number are the same either way.
    if (!unnamed && !hints_.may_use_names(table_.columns.size() + 1)) unnamed = last;
    if (!unnamed) {
      table_.is_header_short = true;
      if (options_.ragged)
        warn(fmt::format("the header is one field short, and the last field is ignored. {}",
                         unnamed_remedy));
      return;
    }
    table_.columns.emplace(unnamed == first ? table_.columns.begin() : table_.columns.end());
    if (options_.unnamed) return;
    warn(unnamed == first
             ? "the header is one field short, so the first column is taken to have no name, like "
               "R's row names. If it is the last, give --unnamed last."
             : "the header is one field short, so the last column is taken to have no name. If it "
               "is the first, like R's row names, give --unnamed first.");
  }

  void warn_of_doubts(const first_row& first, bool uses_names) {
    const std::vector<std::string>& names = table_.columns;
    for (const asked_column& asked : hints_.columns.value_or(std::vector<asked_column>())) {
      const std::optional<std::size_t> number = asked.numbered(names.size());
      const std::optional<std::size_t> named = number ? asked.find_in(fold_names(names)) : number;
      if (named && named != number)
        return warn(
            fmt::format("{0} is taken to mean column {1}, whose name is {0}. If the first "
                        "row is data, give --no-header, and if it is not, --header.",
                        *number + 1, *named + 1));
    }
    const auto number = std::ranges::find_if(names, [&](const std::string& name) {
      return first.has_values && rows_.kind_of(name) >= cell_kind::digits;
    });
    if (number != names.end())
      warn(
          fmt::format("the name of column {} is a number. If that row is data, give --no-header; "
                      "--header says that it is not.",
                      quote_for_message(*number)));
    else if (uses_names ? first.has_values : first.is != verdict::header)
      warn(
          "the first row is taken for the header, but may be data. If it is, give --no-header; "
          "--header says that it is not.");
    else if (names.size() == 1 && first.shares_cells)
      warn(
          "the column's name is also a cell below it, which is counted as data. If that is the "
          "header of another file, name the files one by one.");
  }

  open_source& table_;
  const table_options& options_;
  const table_hints& hints_;
  const open_source* earlier_;
  std::size_t size_;
  std::string_view sample_;
  row_sample rows_;
};

/// Short dashes may mark missing values, so those must be as long as the names above them.
bool is_underline(std::string_view row, const open_source& table) {
  const row_syntax syntax = table.syntax();
  if (is_ruled_line(row, syntax.dialect.delimiter)) return true;
  if (table.columns.size() < 2 || !is_ruled_line(row, syntax.dialect.delimiter, 1)) return false;
  return std::ranges::equal(split_row(row, syntax), table.columns, [&](bytes dashes, bytes name) {
    return dashes.size() == name.size() && !is_among_markers(dashes, table.layout.missing);
  });
}

void skip_underline(open_source& table) {
  const std::string_view rest = sample_of(table);
  const line_extent line = first_line_of(rest);
  if (line.whole_size() + line_end_lookahead > sample_size ||
      !is_underline(rest.substr(0, line.size), table))
    return;
  table.underline = rest.substr(0, line.size);
  table.warnings.emplace_back(
      table.first_line, "skipped the line of dashes under the header, and any others like it.");
  step_over(table, rest.substr(0, line.whole_size()));
}

}  // namespace

void read_header(open_source& table, const header_request& request) {
  const next_row first = peek_row(table);
  const bool has_declared_names =
      request.declared && !request.declared->names.empty() && request.options.header;
  if (first.text.empty() && !has_declared_names) return;

  if (!has_declared_names) table.header_line = table.first_line;
  if (first.shape.stray_quotes != 0) check_quotes(table, plain_row(first.text, table.syntax()));
  table.columns = split_row(first.text, table.syntax());
  if (first.text.size() <= sample_size) table.first_row = first.without_end();
  const std::uint64_t lines = count_line_ends(first.text);

  header_reader reader(table, request, first.shape.size);
  reader.trim_if_spaced();
  if (request.options.log || !request.options.names.empty()) return reader.take_given_names();
  if (has_declared_names) return reader.take_names(request.declared->names);
  if (!reader.take_header(request.declared.has_value())) return reader.take_names({});
  table.data_start += first.shape.size;
  table.first_line += lines;
  skip_underline(table);
}

}  // namespace twinfold::detail
