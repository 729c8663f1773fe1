// Settles how a file's columns write their numbers, and explains the cells that do not fit.
#pragma once
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/opening/open_source.hpp"
#include "formats/csv/sample_filter.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {

/// As `is_among_markers` takes them.
std::string join_markers(const std::vector<std::string>& markers);

/// The first currency or percent sign in `cell`, with the letters of one like US$.
std::string_view symbol_in(std::string_view cell);

/// Whether `cell` is a number in any style.
bool could_be_number(std::string_view cell);

/// About the value of `cell`, where it is a number with the decimal mark `point` or else the other.
std::optional<double> rough_number(std::string_view cell, char point);

using sample_consumer = std::function<void(const record_batch&)>;

/// Gives `consume` the good ones of `rows`, with the columns of `table.layout`.
void scan_rows(const open_source& table, std::string_view rows, const sample_consumer& consume);
/// The same for the whole rows of the sample.
void scan_sample(const open_source& table, const sample_consumer& consume);

/// What the options and the delimiter say, before any cell is seen.
number_style first_guess(const open_source& table, const table_options& options);

/// Sets a style for each of the last `count` of `table.layout.selected`. The first cell in the
/// sample that shows a column's decimal mark decides that, and the first with a symbol decides
/// that. The rows that `table.filter` may want come first.
void settle_styles(open_source& table, std::size_t count, const table_options& options);

/// Like `decimal comma, "€"`.
std::string describe(const number_style& style);

struct style_fault {
  std::string cause;
  std::string remedy;
  bool is_ambiguous = false;  ///< Then the fault is not the row's.
};

/// Why `cell` is refused, where it would be a number in another style.
std::optional<style_fault> explain(std::string_view cell, const number_style& style);

}  // namespace twinfold::detail
