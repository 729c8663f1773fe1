#include "formats/input_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/text.hpp"
#include "formats/bytes/decompress.hpp"
#include "formats/csv/opening/remarks.hpp"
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

void input_plan::select(std::vector<std::size_t> positions) {
  selected = std::move(positions);
  std::vector<std::string> names;
  names.reserve(selected.size());
  for (const std::size_t position : selected) names.push_back(first.columns[position]);
  selected_names = std::make_shared<const column_index>(
      std::move(names), sources.empty() ? "" : display_name(sources[0]),
      first.has_header ? first.header_line : 0);
}

void input_plan::request(std::vector<column_request> columns) {
  takes_columns = true;
  requests = std::move(columns);
  batch_columns.assign(requests.size(), 0);
  if (kind != record_kind::rows) return;
  std::vector<std::size_t> positions;
  for (const bool as_number : {false, true}) {
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if ((requests[i].form == column_form::number) != as_number) continue;
      batch_columns[i] = static_cast<std::uint32_t>(positions.size());
      positions.push_back(requests[i].column = selected[requests[i].column]);
    }
  }
  number_count = static_cast<std::uint32_t>(
      std::ranges::count(requests, column_form::number, &column_request::form));
  select(std::move(positions));
}

std::vector<named_column> input_plan::find_columns(std::string_view names) const {
  const column_index& index = *selected_names;
  const auto named = [&](std::size_t position, std::string_view name) {
    const bool is_exact = index.names()[position] == name;
    return named_column{position, std::string(is_exact ? bytes(name) : strip_spaces(name))};
  };
  if (const auto whole = index.find(names)) return {named(*whole, names)};
  if (index.names().empty()) index.throw_unknown(names);

  std::vector<named_column> columns;
  for (const std::string_view name : split(names, ',')) {
    if (const auto found = index.find(name))
      columns.push_back(named(*found, name));
    else if (const auto numbered = numbered_column(strip_spaces(name), index.names().size()))
      columns.push_back({*numbered, index.names()[*numbered]});
    else
      index.throw_unknown(name);
  }
  return columns;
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
