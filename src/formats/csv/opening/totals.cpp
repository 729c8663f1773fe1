// A row is suspected by its label, which is a word for totals or is blank, and convicted by its
// numbers, which add up the rows above or below it. Most tables have no suspect in their first and
// last rows and no such word anywhere, and then no more of them is parsed.
#include "formats/csv/opening/totals.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "formats/csv/cpu/structurals.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "formats/csv/plain_rows.hpp"
#include "formats/csv/remedies.hpp"
#include "formats/csv/scanned_columns.hpp"

namespace twinfold::detail {
namespace {

constexpr std::string_view words_for_totals[] = {
    "total",          "totals",        "grand total",   "subtotal",
    "subtotals",      "sub-total",     "sub total",     "sum",
    "summe",          "zwischensumme", "gesamt",        "gesamtsumme",
    "gesamtergebnis", "insgesamt",     "totale",        "totaal",
    "totaux",         "sous-total",    "total général", "total general",
    "suma",           "somme",         "итого",         "Итого",
    "ИТОГО",          "合計",          "合计",          "総計",
    "总计",           "小計",          "小计"};
/// What is searched for in the middle of a table.
constexpr std::string_view stems[] = {"tota", "summe", "gesamt", "計", "计", "того"};

/// From the weakest sign of totals to the strongest. A phrase, like "Total costs", may be a name.
enum class totals_label { none, blank, phrase, word };

totals_label label_in(std::string_view cell) {
  constexpr std::size_t longest = 80;
  if (cell.size() > longest) return totals_label::none;
  const auto is_word = [](std::string_view text) {
    return std::ranges::any_of(words_for_totals,
                               [&](bytes word) { return equal_but_for_case(text, word); });
  };
  cell = strip_spaces(strip_back(strip_front(cell.substr(0, cell.find_first_of(":(")), '*'), '*'));
  if (is_word(cell)) return totals_label::word;
  if (equal_but_for_case(cell, "all") || equal_but_for_case(cell, "overall"))
    return totals_label::phrase;
  return holds(cell, ' ') && (is_word(cell.substr(0, cell.find(' '))) ||
                              is_word(cell.substr(cell.rfind(' ') + 1)))
             ? totals_label::phrase
             : totals_label::none;
}

using row_numbers = std::array<double, 4>;

struct judged_row {
  std::string_view text;
  totals_label label = totals_label::none;
  std::size_t label_field = 0;
  std::optional<std::size_t> blank_field = {};  // The first label that it lacks and most rows have.
  row_numbers numbers = {};
  row_numbers sum_above = {};  // Of the rows with no such label, which number `plain_above`.
  std::size_t plain_above = 0;
};

/// Which of a table's ends a stretch of its rows has.
struct table_ends {
  bool start = false;
  bool end = false;
};

class totals_finder {
 public:
  totals_finder(const open_source& table, std::string_view text, table_ends has)
      : table_(table), has_(has) {
    const record_layout& layout = table.layout;
    for (std::size_t i = 0; i < layout.styles.size(); ++i)
      summed_.emplace_back(layout.selected[layout.selected.size() - layout.styles.size() + i].field,
                           layout.styles[i].point());
    for (std::size_t i = 0; layout.styles.empty() && i < table.kinds.size(); ++i)
      if (table.kinds[i].kind == cell_kind::number) summed_.emplace_back(i, '.');
    summed_.resize(std::min(summed_.size(), row_numbers().size()));

    for (row_shape shape; !text.empty(); text.remove_prefix(shape.size)) {
      shape = measure_row(text, table.syntax());
      if (!shape.is_blank && !shape.unclosed_quote && shape.fields >= layout.widths.least &&
          shape.fields <= layout.widths.most)
        add(text.substr(0, shape.size - shape.end_size));
    }
    rows_.push_back(after_);
  }

  /// Whether the first or last row could be totals of more rows than are here.
  bool has_suspect() const {
    const auto is_suspect = [&](std::size_t index) {
      return rows_[index].label != totals_label::none || outweighs(index, rest_of(index));
    };
    return count() != 0 && ((has_.start && is_suspect(0)) || (has_.end && is_suspect(count() - 1)));
  }

  std::vector<judged_row> find() const {
    std::vector<std::size_t> labelled;
    for (std::size_t index = 0; index < count(); ++index)
      if (rows_[index].label != totals_label::none) labelled.push_back(index);
    if (labelled.size() == count()) return {};
    std::vector<judged_row> found;
    for (std::size_t index = 0, next = 0; index < count(); ++index) {
      const std::size_t first = next == 0 ? 0 : labelled[next - 1] + 1;
      if (next < labelled.size() && labelled[next] == index) ++next;
      if (is_totals(index, first, next < labelled.size() ? labelled[next] : count()))
        found.push_back(rows_[index]);
    }
    return found;
  }

  bool is_last(const judged_row& row) const {
    return has_.end && row.text.data() == rows_[count() - 1].text.data();
  }
  std::span<const judged_row> rows() const { return std::span(rows_).first(count()); }

 private:
  struct row_sum {
    row_numbers numbers;
    std::size_t rows;
    bool is_whole;
  };

  std::size_t count() const { return rows_.size() - 1; }

  void add(std::string_view text) {
    const std::vector<std::string> cells = split_row(text, table_.syntax());
    judged_row row = after_;
    row.text = text;
    bool has_number = false;
    for (std::size_t i = 0; i < summed_.size(); ++i) {
      const auto [field, point] = summed_[i];
      const auto number = field < cells.size() ? rough_number(cells[field], point) : std::nullopt;
      row.numbers[i] = number.value_or(0);
      has_number = has_number || number;
    }
    bool has_had_words = false;
    for (std::size_t i = 0; i < std::min(cells.size(), table_.kinds.size()); ++i) {
      const bool is_summed =
          std::ranges::count(summed_, i, &std::pair<std::size_t, char>::first) != 0;
      if (strip_spaces(cells[i]).empty()) {
        const bool holds_labels = i == 0 ? !is_summed : !is_numeric(table_.kinds[i].kind);
        if (!row.blank_field && table_.kinds[i].is_filled && holds_labels) row.blank_field = i;
      } else if (const totals_label label = label_in(cells[i]); row.label < label) {
        row.label = has_had_words ? totals_label::phrase : label;
        row.label_field = i;
      }
      has_had_words = has_had_words || (!cells[i].empty() && !is_numeric(table_.kinds[i].kind));
    }
    if (!has_number && !summed_.empty() && row.label != totals_label::word) return;  // A note.
    if (row.label == totals_label::none && row.blank_field) row.label = totals_label::blank;
    rows_.push_back(row);
    if (row.label != totals_label::none) return;
    ++after_.plain_above;
    for (std::size_t i = 0; i < row.numbers.size(); ++i) after_.sum_above[i] += row.numbers[i];
  }

  /// Of the rows with no label for totals from `first` to `end`.
  row_sum sum_of(std::size_t first, std::size_t end) const {
    row_sum sum{rows_[end].sum_above, rows_[end].plain_above - rows_[first].plain_above,
                (first != 0 || has_.start) && (end != count() || has_.end)};
    for (std::size_t i = 0; i < summed_.size(); ++i) sum.numbers[i] -= rows_[first].sum_above[i];
    return sum;
  }

  /// Of all the other rows.
  row_sum rest_of(std::size_t index) const {
    row_sum sum{{}, count() - 1, has_.start && has_.end};
    for (std::size_t other = 0; other < count(); ++other)
      for (std::size_t i = 0; other != index && i < summed_.size(); ++i)
        sum.numbers[i] += rows_[other].numbers[i];
    return sum;
  }

  bool outweighs(std::size_t index, const row_sum& sum, std::size_t least_rows = 3) const {
    for (std::size_t i = 0; sum.rows >= least_rows && i < summed_.size(); ++i)
      if (sum.numbers[i] != 0 && rows_[index].numbers[i] / sum.numbers[i] > 0.999) return true;
    return false;
  }

  bool adds_up(std::size_t index, const row_sum& sum) const {
    // The weaker a row's label, the more it must add up, and the more closely.
    struct demand {
      std::size_t rows;
      double sum;
      double rounding;
    };
    constexpr demand by_label[] = {{3, 10, 1e-9}, {2, 0, 1e-4}, {1, 0, 5e-3}, {1, 0, 5e-3}};
    const totals_label label = rows_[index].label;
    if (!sum.is_whole) return label != totals_label::none && outweighs(index, sum);
    const demand least = by_label[static_cast<std::size_t>(label)];
    for (std::size_t i = 0; sum.rows >= least.rows && i < summed_.size(); ++i)
      if (const double size = std::abs(sum.numbers[i]);
          size > least.sum &&
          std::abs(rows_[index].numbers[i] - sum.numbers[i]) < least.rounding * size)
        return true;
    return false;
  }

  /// The rows from `first` to `end` around it have no label for totals.
  bool is_totals(std::size_t index, std::size_t first, std::size_t end) const {
    const judged_row& row = rows_[index];
    const bool is_at_end = (has_.start && index == 0) || (has_.end && index + 1 == count());
    if (row.label == totals_label::word && (is_at_end || row.blank_field)) return true;
    if (is_at_end && (row.label != totals_label::none || !table_.layout.styles.empty()) &&
        adds_up(index, rest_of(index)))
      return true;
    if (row.label == totals_label::none) return false;
    if (row.label == totals_label::phrase && is_at_end && outweighs(index, rest_of(index), 2))
      return true;
    // Blank labels are common enough for some to fit by chance, unless totals close the table too.
    if (row.label == totals_label::blank && !is_at_end &&
        !(has_.end && rows_[count() - 1].label != totals_label::none))
      return false;
    return adds_up(index, sum_of(first, index)) || adds_up(index, sum_of(0, index)) ||
           (row.label != totals_label::blank &&
            (adds_up(index, sum_of(index + 1, end)) || adds_up(index, sum_of(index + 1, count()))));
  }

  const open_source& table_;
  table_ends has_;
  std::vector<std::pair<std::size_t, char>> summed_;  // A field and its decimal mark.
  std::vector<judged_row> rows_;                      // And at last `after_`.
  judged_row after_;                                  // Has the sums of all the rows so far.
};

bool is_filtered_out(const open_source& table, std::string_view row) {
  bool is_wanted = table.filter == nullptr;
  std::vector<column_view> views;
  if (!is_wanted)
    scan_rows(table, row, [&](const record_batch& batch) {
      view_as_columns(batch, views);
      is_wanted = is_wanted || (batch.count != 0 && table.filter->may_want(views.data(), 0));
    });
  return !is_wanted;
}

std::string label_of(const open_source& table, const judged_row& row) {
  return row.label == totals_label::blank ? ""
                                          : split_row(row.text, table.syntax())[row.label_field];
}

/// The flags that leave out `found` and no other of `all`.
std::string way_to_leave_out(const open_source& table, std::span<const judged_row> found,
                             std::span<const judged_row> all) {
  const auto selects_found = [&](auto&& test) {
    return std::ranges::all_of(found, test) &&
           std::ranges::count_if(all, test) == std::ssize(found);
  };
  const judged_row& first = found[0];
  const std::string label = label_of(table, first);
  const std::string_view prefix =
      label.empty() ? first.text : first.text.substr(0, first.text.find(label) + label.size());
  if (table.comment.empty() && printable(prefix) == prefix &&
      selects_found([&](const judged_row& row) { return row.text.starts_with(prefix); }))
    return "--comment " + quote_for_shell(prefix);
  if (first.blank_field &&
      selects_found([&](const judged_row& row) { return row.blank_field == first.blank_field; }))
    return "--where " + quote_for_shell(table.columns[*first.blank_field] + " is not missing");

  constexpr std::size_t most_conditions = 4;
  std::set<std::string> conditions;
  for (const judged_row& row : found) {
    const std::size_t field = row.label == totals_label::blank ? *row.blank_field : row.label_field;
    conditions.insert(
        quote_for_shell(fmt::format(R"({} != "{}")", table.columns[field], label_of(table, row))));
    if (conditions.size() > most_conditions)
      return fmt::format("a --where like {} for each", *conditions.begin());
  }
  return fmt::format("--where {}", fmt::join(conditions, " --where "));
}

/// `text` starts on `line`.
void warn_of_totals(const open_source& table, std::string_view text, std::uint64_t line,
                    table_ends has) {
  const totals_finder finder(table, text, has);
  std::vector<judged_row> found = finder.find();
  std::erase_if(found, [&](const judged_row& row) { return is_filtered_out(table, row.text); });
  if (found.empty()) return;
  const judged_row& first = found[0];
  const auto offset = static_cast<std::size_t>(first.text.data() - text.data());
  const bool is_last = finder.is_last(first);
  const std::string shown = quote_for_message(
      first.label >= totals_label::phrase ? label_of(table, first) : std::string(first.text));
  table.log->warn(
      line + count_line_ends(text.substr(0, offset)),
      found.size() == 1
          ? fmt::format("{}, {}, looks like a row of totals, and was counted as data. To leave it "
                        "out, give {}.",
                        is_last ? "the last row" : "this row", shown,
                        is_last ? footer_flag(table, text.substr(offset))
                                : way_to_leave_out(table, found, finder.rows()))
          : fmt::format("this row, {}, and {} more look like totals, and were counted as data. To "
                        "leave them out, give {}.",
                        shown, found.size() - 1, way_to_leave_out(table, found, finder.rows())));
}

bool has_label_for_totals(const open_source& table, std::string_view text) {
  constexpr std::size_t most_tries = 64, reach = 1024;
  for (const std::string_view stem : stems) {
    const std::string_view searched = stem == stems[0] ? text : text.substr(0, 64 * reach);
    std::size_t at = find_any_case(searched, stem);
    for (std::size_t i = 0; i < most_tries && at < searched.size(); ++i) {
      const std::size_t from = at - std::min(at, reach);
      const std::string_view around = text.substr(from, 2 * reach);
      const std::string_view line = around.substr(around.find_last_of("\r\n", at - from) + 1);
      if (std::ranges::any_of(split_row(line.substr(0, first_line_of(line).size), table.syntax()),
                              mentions_totals))
        return true;
      at = find_any_case(searched, stem, at + stem.size());
    }
  }
  return false;
}

/// From the start of one of its last `count` lines or so.
std::string_view last_lines(std::string_view text, std::size_t count) {
  std::size_t start = without_blank_end(text).size();
  for (; start != 0 && count != 0; --start)
    if (line_end_size(text.substr(start - 1)) == 1 && --count == 0) break;
  return text.substr(start);
}

}  // namespace

bool mentions_totals(std::string_view cell) { return label_in(cell) != totals_label::none; }

void warn_of_totals_at_start(const open_source& table) {
  constexpr std::size_t lines_at_end = 12;
  const bool is_whole = table.ending.has_value();
  const std::string_view text = whole_lines(sample_of(table));
  const std::string_view start = text.substr(0, first_lines(text, text.size(), lines_at_end).size);
  if (start.size() == text.size() || totals_finder(table, start, {.start = true}).has_suspect() ||
      (is_whole &&
       totals_finder(table, last_lines(text, lines_at_end), {.end = true}).has_suspect()) ||
      has_label_for_totals(table, text))
    warn_of_totals(table, text, table.first_line, {true, is_whole});
}

void warn_of_totals_at_end(const open_source& table, std::string_view rows, std::uint64_t line) {
  warn_of_totals(table, rows, line, {.end = true});
}

}  // namespace twinfold::detail
