// Opens one delimited file of an input, and finds the input's columns in it.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/text.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "formats/input_plan.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

void keep_empty_rows(open_source& file) {
  // Tidying leaves an empty line for each row that it drops.
  if (file.layout.widths.usual == 1) file.header = {};
  file.layout.widths.keeps_empty =
      file.layout.widths.usual > 1 || (file.comment.empty() && file.underline.empty());
  if (file.has_header || file.bare_rows == 0) return;
  file.data_start = file.first_bare_row.start;
  file.first_line = file.first_bare_row.line;
  file.bare_rows = 0;
}

}  // namespace

open_source input_plan::open_rows(std::size_t index, std::size_t longest) const {
  // A file is read afresh, since it may have changed since `first` was.
  open_source file = index == 0 && first.bytes ? first
                                               : open_table(sources[index], table, hints, longest,
                                                            index == 0 ? nullptr : &first);
  if (file.columns.empty()) return file;
  record_layout& layout = file.layout;
  layout.selected = match_columns(file);
  for (const selected_column column : layout.selected)
    layout.widths.least = std::max(layout.widths.least, column.field + 1);
  layout.widths.usual = std::max(layout.widths.usual, layout.widths.least);
  if (keeps_empty_rows) keep_empty_rows(file);
  file.filter = filter;
  layout.batch_columns = batch_columns;
  settle_styles(file, number_count, table);
  return file;
}

std::vector<selected_column> input_plan::match_columns(const open_source& file) const {
  const std::string& name = file.bytes->name();
  const bool same_header = file.columns == first.columns;
  if (file.has_header && !first.has_header)
    throw input_error({name, file.header_line},
                      fmt::format("this looks like a header, but the first row of {} was data",
                                  printable(display_name(sources[0]))),
                      "Give --header if each file has one, and --no-header if none has.");
  if (!same_header && !first.has_header && !table.ragged)
    throw input_error(
        {name, file.first_line},
        fmt::format("the row has {} but those of {} have {}", counted(file.columns.size(), "field"),
                    printable(display_name(sources[0])), first.columns.size()),
        "With --no-header, all files need the same columns, or else --ragged.");

  const column_index index(same_header ? std::vector<std::string>() : file.columns, name,
                           file.has_header ? file.header_line : 0);
  if (!same_header &&
      std::ranges::none_of(first.columns, [&](const std::string& each) { return index.has(each); }))
    throw input_error(
        {name},
        fmt::format("the first row names no column of {}", printable(display_name(sources[0]))),
        "Each file needs a header, unless you give --no-header. Join the parts of one file with "
        "cat, and pipe them in.");

  std::vector<selected_column> columns;
  std::unordered_map<std::size_t, std::uint32_t> first_uses;
  for (const std::size_t position : selected) {
    const std::string& wanted = first.columns[position];
    const auto field = same_header ? position : index.find(wanted);
    if (!field) index.throw_unknown(wanted);
    const auto use = static_cast<std::uint32_t>(columns.size());
    columns.push_back(
        {static_cast<std::uint32_t>(*field), first_uses.try_emplace(*field, use).first->second});
  }
  return columns;
}

}  // namespace twinfold::detail
