#include "formats/input_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

#include "core/text.hpp"
#include "formats/bytes/decompress.hpp"
#include "formats/csv/opening/remarks.hpp"
#include "formats/parquet/row_group_reader.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

std::optional<std::size_t> numbered_column(std::string_view text, std::size_t count) {
  std::size_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size() || number == 0 || number > count)
    return std::nullopt;
  return number - 1;
}

bool is_compressed(const source& origin) {
  try {
    byte_source bytes(origin);
    return !compression_of(bytes).empty();
  } catch (const input_error&) {
    return false;  // It is reported in its turn, after any fault in the sources before it.
  }
}

}  // namespace

bool input_plan::is_parquet() const { return dynamic_cast<parquet::table*>(typed()) != nullptr; }

void input_plan::name_selected() {
  std::vector<std::string> names;
  names.reserve(selected.size());
  for (const std::size_t column : selected) names.push_back(all_columns[column]);
  selected_names = std::make_shared<const column_index>(
      std::move(names), sources.empty() ? "" : display_name(sources[0]),
      first.has_header ? first.header_line : 0);
}

void input_plan::select_listed(std::size_t count) {
  selected.resize(count);
  std::iota(selected.begin(), selected.end(), 0);
  name_selected();
}

std::size_t input_plan::column_at(std::size_t position) const {
  if (position < selected.size()) return selected[position];
  if (!has_selection && position < all_columns.size()) return position;
  throw usage_error(fmt::format("position {} is past the table's {}", position,
                                counted(selected.size(), "column")),
                    "Positions count from 0; find_columns gives them for names.");
}

void input_plan::select(std::vector<std::size_t> positions) {
  if (const auto fields = std::exchange(unlisted_fields, nullptr))
    std::ranges::copy(fields->all(), std::back_inserter(all_columns));
  for (std::size_t& position : positions) position = column_at(position);
  selected = std::move(positions);
  has_selection = true;
  name_selected();
}

void input_plan::request(std::vector<column_request> wanted) {
  takes_columns = true;
  requests = std::move(wanted);
  batch_columns.assign(requests.size(), 0);
  if (kind != record_kind::rows) return;
  std::vector<std::size_t> positions;
  for (const bool as_number : {false, true}) {
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if ((requests[i].form == column_form::number) != as_number) continue;
      batch_columns[i] = static_cast<std::uint32_t>(positions.size());
      positions.push_back(requests[i].column);
    }
  }
  number_count = static_cast<std::uint32_t>(
      std::ranges::count(requests, column_form::number, &column_request::form));
  select(std::move(positions));
  for (std::size_t i = 0; i < requests.size(); ++i) requests[i].column = selected[batch_columns[i]];
}

std::optional<std::size_t> input_plan::find_name(std::string_view name) const {
  if (unlisted_fields) {
    const auto listed = std::ranges::find(all_columns, name);
    if (listed != all_columns.end()) return listed - all_columns.begin();
    return all_columns.size() + unlisted_fields->find_or_add(name);
  }
  if (const auto found = selected_names->find(name)) return found;
  for (std::size_t column = selected.size(); !has_selection && column < all_columns.size();
       ++column)
    if (fold_name(all_columns[column]) == fold_name(name)) return column;
  return std::nullopt;
}

bool input_plan::has_column(std::string_view name) const {
  if (unlisted_fields) return std::ranges::find(all_columns, name) != all_columns.end();
  return selected_names->has(name) || find_name(name);
}

named_column input_plan::find_column(std::string_view name) const {
  const std::string_view bare = strip_spaces(name);
  if (unlisted_fields && !has_column(name)) return {find_name(bare).value(), std::string(bare)};
  if (const auto found = find_name(name))
    return {*found, std::string(all_columns[column_at(*found)] == name ? name : bare)};
  if (const auto numbered = numbered_column(bare, selected.size()))
    return {*numbered, selected_names->names()[*numbered]};
  selected_names->throw_unknown(name);
}

std::vector<named_column> input_plan::find_columns(std::string_view names) const {
  if (has_column(names) || (selected.empty() && !unlisted_fields)) return {find_column(names)};
  std::vector<named_column> found;
  for (const std::string_view name : split(names, ',')) found.push_back(find_column(name));
  return found;
}

bool input_plan::overrides_partition(const std::string& name) const {
  const auto own = std::ranges::find(first.columns, fold_name(name), fold_name);
  if (own == first.columns.end()) return false;
  auto* const files = dynamic_cast<parquet::table*>(typed());
  return files == nullptr || !parquet::follows_its_folder(
                                 *files, static_cast<std::size_t>(own - first.columns.begin()));
}

input_size input_plan::size(const input_share& share) const {
  input_size total{0};
  for (std::size_t index = 0; index < sources.size(); ++index) {
    if (!share.has_part_of(index)) continue;
    const source& origin = sources[index];
    auto size = probe_size(origin);
    if (index == share.end.source) size = share.end.offset;
    if (index == share.begin.source && size) *size -= std::min(*size, share.begin.offset);
    total.stored = total.stored && size ? std::optional(*total.stored + *size) : std::nullopt;
    total.is_compressed =
        total.is_compressed || (size && kind != record_kind::items && is_compressed(origin));
  }
  return total;
}

open_source input_plan::open(std::size_t index, std::shared_ptr<source_log> log,
                             std::size_t longest) const {
  open_source file;
  if (kind == record_kind::items)
    file = {.bytes = std::make_shared<byte_source>(sources[index]),
            .layout = {.kind = kind, .item_size = item_size}};
  else if (is_json())
    file = open_objects(index, longest);
  else
    file = kind == record_kind::rows ? open_rows(index, longest)
                                     : open_text(sources[index], kind, table.encoding);
  file.layout.batch_columns = batch_columns;
  file.longest = longest;
  file.log = std::move(log);
  file.index = dropped_sources + index;
  remark_on_start(file);
  return file;
}

}  // namespace twinfold::detail
