// Opens one delimited file of an input, and finds the input's columns in it.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/text.hpp"
#include "formats/csv/faults.hpp"
#include "formats/csv/opening/access_log.hpp"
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

void add_constant(open_source& file, const std::string& name, std::string_view cell) {
  record_layout& layout = file.layout;
  const auto count = [](const auto& items) { return static_cast<std::uint32_t>(items.size()); };
  const std::uint32_t begin = count(layout.constants);
  // The line feed keeps empty cells apart, for a message that must tell which one is meant.
  layout.constants.append(cell) += '\n';
  layout.selected.push_back({selected_column::first_constant + count(file.constant_names),
                             count(layout.selected), begin, begin + count(cell)});
  file.constant_names.push_back(name);
}

[[noreturn]] void refuse_lack_of(const std::string& column, const open_source& file) {
  try {
    column_index(file.columns, file.bytes->name(), file.has_header ? file.header_line : 0)
        .throw_unknown(column);
  } catch (const input_error& unknown) {
    throw input_error(
        unknown.where(), unknown.cause(),
        unknown.remedy() + " To count its cells as missing here, give --allow-missing-columns.");
  }
}

}  // namespace

open_source input_plan::open_rows(std::size_t index, std::size_t longest) const {
  // A file is read afresh, since it may have changed since `first` was.
  open_source file = index == 0 && first.bytes ? first
                                               : open_table(sources[index], table, hints, longest,
                                                            index == 0 ? nullptr : &first);
  if (file.layout.kind != record_kind::rows) throw cut_inside_record(file);
  if (file.columns.empty()) return file;
  record_layout& layout = file.layout;
  match_columns(sources[index], file);
  for (const selected_column column : layout.selected)
    if (!column.is_constant())
      layout.widths.least = std::max(layout.widths.least, column.field + 1);
  layout.widths.usual = std::max(layout.widths.usual, layout.widths.least);
  if (keeps_empty_rows) keep_empty_rows(file);
  file.filter = filter;
  layout.batch_columns = batch_columns;
  settle_styles(file, number_count, table);
  return file;
}

void input_plan::match_columns(const source& origin, open_source& file) const {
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

  std::vector<selected_column>& columns = file.layout.selected;
  columns.clear();
  std::unordered_map<std::size_t, std::uint32_t> first_uses;
  for (const std::size_t position : selected) {
    const std::string& wanted = all_columns[position];
    const auto use = static_cast<std::uint32_t>(columns.size());
    const auto field =
        same_header && position < first.columns.size() ? position : index.find(wanted);
    if (field) {
      selected_column& added =
          columns.emplace_back(table.log ? log_column(file, *field)
                                         : selected_column{static_cast<std::uint32_t>(*field)});
      added.first_use = first_uses.try_emplace(added.field, use).first->second;
      continue;
    }
    const std::optional<partition_value> value = partition_of(origin, wanted);
    if (!value && !table.allow_missing_columns) refuse_lack_of(wanted, file);
    add_constant(file, wanted, value.value_or(partition_value()).text);
  }
}

}  // namespace twinfold::detail
