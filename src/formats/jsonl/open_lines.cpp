#include "formats/jsonl/open_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "formats/input_plan.hpp"
#include "formats/jsonl/object_lines.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::jsonl {

using namespace detail;

namespace {

constexpr std::string_view json_space = " \t\r\n";

std::string_view from_first_token(std::string_view text, std::string_view space = json_space) {
  return text.substr(std::min(text.find_first_not_of(space), text.size()));
}

bool starts_with_object(std::string_view text) {
  return text.starts_with('{') && from_first_token(text.substr(1)).find_first_of("\"}") == 0;
}

bool starts_with_array(std::string_view text) {
  if (!text.starts_with('[')) return false;
  const std::string_view rest = from_first_token(text.substr(1));
  return starts_with_object(rest) ||
         (rest.starts_with(']') && from_first_token(rest.substr(1)).empty());
}

/// As a pretty-printer writes one.
bool starts_with_open_object(std::string_view text) {
  return text.starts_with('{') && from_first_token(text.substr(1), " \t\r").starts_with('\n');
}

picked_rows read_sample(const open_source& lines, field_reader& reader) {
  std::string text(whole_lines(sample_of(lines)));
  text.append(1, '\n').append(text_padding, '\0');
  return reader.read({text.data(), text.size() - text_padding},
                     [](const bad_line& /*is_reported_in_its_turn*/) { return true; });
}

}  // namespace

bool holds_objects(const open_source& text) {
  const std::string_view start = from_first_token(sample_of(text));
  if (starts_with_object(start) || starts_with_array(start)) return true;
  // A log may start with a banner, or in the middle of a line.
  const std::string& name = text.bytes->name();
  return (name.find(".jsonl") < name.size() || name.find(".ndjson") < name.size()) &&
         start.find("\n{\"") < start.size();
}

open_source as_lines(open_source text, bool lists_fields) {
  text.layout.kind = record_kind::lines;
  text.layout.dialect = {};
  const std::string_view start = from_first_token(sample_of(text));
  if (starts_with_array(start) || starts_with_open_object(start)) {
    text.bytes = one_object_a_line(std::move(text.bytes), std::exchange(text.data_start, 0));
    text.storage += ", JSON";
  } else {
    text.storage += ", JSON lines";
  }
  text.has_header = true;
  text.header_line = column_index::no_line;
  if (!lists_fields) return text;
  field_reader reader({}, true);
  read_sample(text, reader);
  text.columns = leaves_among(reader.names_met());
  return text;
}

open_source sample_rows(const open_source& lines, const picking& picked) {
  field_reader reader(picked.fields);
  const std::span<char> rows = read_sample(lines, reader).text;
  open_source sampled = picked.rows;
  // The last line end is left to the sample's scanner.
  sampled.bytes =
      holding(std::string(rows.data(), rows.size() - (rows.empty() ? 0 : 1)), lines.bytes->name());
  return sampled;
}

std::vector<std::string> leaves_among(std::vector<std::string> names) {
  const std::set<std::string> sorted(names.begin(), names.end());
  std::erase_if(names, [&](const std::string& name) {
    const auto below = sorted.lower_bound(name + '.');
    return below != sorted.end() && below->starts_with(name + '.');
  });
  return names;
}

}  // namespace twinfold::jsonl

namespace twinfold::detail {

open_source input_plan::open_objects(std::size_t index, std::size_t longest) const {
  if (table.decimal == decimal_mark::comma)
    throw usage_error("JSON's numbers have a decimal point", "Leave --decimal out.");
  open_source file =
      index == 0 && first.bytes ? first : open_table(sources[index], table, hints, longest, &first);

  jsonl::picking picked{{},
                        {.bytes = holding({}, file.bytes->name()),
                         .index = dropped_sources + index,
                         .layout = {.kind = record_kind::rows,
                                    .dialect = {jsonl::cell_delimiter, true},
                                    .selected = {},
                                    .trims = file.layout.trims,
                                    .missing = file.layout.missing,
                                    .batch_columns = batch_columns},
                         .skips_bad_rows = file.skips_bad_rows,
                         .has_header = true,
                         .filter = filter,
                         .is_picked = true}};
  open_source& rows = picked.rows;
  std::map<std::string_view, selected_column> by_name;
  for (const std::size_t position : selected) {
    const std::string& name = all_columns[position];
    const auto [column, is_new] = by_name.try_emplace(
        name, selected_column{static_cast<std::uint32_t>(rows.columns.size()),
                              static_cast<std::uint32_t>(rows.layout.selected.size())});
    rows.layout.selected.push_back(column->second);
    if (!is_new) continue;
    rows.columns.push_back(name);
    picked.fields.push_back({name,
                             partition_of(sources[index], name).value_or(partition_value()).text,
                             hints.takes_nested});
  }
  const auto width = static_cast<std::uint32_t>(std::max<std::size_t>(rows.columns.size(), 1));
  rows.layout.widths = {.usual = width, .least = width, .most = width, .keeps_empty = true};

  if (number_count != 0) {
    table_options with_point = table;
    with_point.decimal = decimal_mark::point;
    open_source sampled = jsonl::sample_rows(file, picked);
    settle_styles(sampled, number_count, with_point);
    rows.layout.styles = sampled.layout.styles;
  }
  file.json = std::make_shared<jsonl::picking>(std::move(picked));
  return file;
}

}  // namespace twinfold::detail
