#include "formats/csv/opening/access_log.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr const char* log_fields[] = {"host",    "ident",  "user",  "time",    "zone",
                                      "request", "status", "bytes", "referer", "user_agent"};
constexpr std::uint32_t time_field = 3, zone_field = 4, request_field = 5, common_fields = 8;
constexpr std::pair<const char*, field_part> request_parts[] = {
    {"method", field_part::method}, {"path", field_part::path}, {"protocol", field_part::protocol}};

}  // namespace

table_options with_log_options(table_options options) {
  if (!options.log) return options;
  if (options.delimiter || !options.quoting || !options.names.empty())
    throw usage_error("--log has a delimiter, quotes and names of its own",
                      "For a log of another form, give --delimiter space and --names instead.");
  options.split_at_blanks = true;
  options.header = false;
  options.missing.emplace_back("-");
  return options;
}

void name_log_columns(open_source& table, log_format format) {
  std::vector<std::string>& cells = table.columns;
  const bool is_common = cells.size() >= common_fields && cells[time_field].starts_with('[') &&
                         cells[zone_field].ends_with(']');
  const std::size_t named = format == log_format::common ? common_fields : std::size(log_fields);
  if (!is_common || cells.size() < named)
    throw input_error(
        {table.bytes->name(), table.first_line},
        is_common ? "the line has no referer and user agent" : "this is no line of an access log",
        is_common ? "Give --log common."
                  : R"(One is like: ::1 - - [31/Jan/2026:14:05:00 +0100] "GET / HTTP/1.1" 200 512.)"
                    " For another form, give --delimiter space and --names.");
  for (std::size_t i = 0; i < cells.size(); ++i)
    cells[i] = i < named ? log_fields[i] : std::to_string(i + 1);
  for (const auto& [name, part] : request_parts) cells.emplace_back(name);
  table.part_columns = std::size(request_parts);
}

selected_column log_column(const open_source& table, std::size_t column) {
  if (column >= table.field_count())
    return {.field = request_field, .part = request_parts[column - table.field_count()].second};
  return {.field = static_cast<std::uint32_t>(column),
          .part = column == time_field   ? field_part::time
                  : column == zone_field ? field_part::zone
                                         : field_part::whole};
}

}  // namespace twinfold::detail
