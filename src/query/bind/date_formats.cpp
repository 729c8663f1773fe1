#include "query/bind/date_formats.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr const char* common_days[] = {
    "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y",  "%m-%d-%Y", "%Y/%m/%d",     "%Y.%m.%d",
    "%Y-%m-%d", "%d.%m.%y", "%d/%m/%y", "%m/%d/%y",  "%d-%m-%y", "%m-%d-%y",     "%d-%b-%Y",
    "%d-%b-%y", "%d %b %Y", "%d/%b/%Y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%d. %m. %Y"};
constexpr const char* common_times[] = {"",
                                        " %H:%M",
                                        " %H:%M:%S",
                                        " %H:%M:%S.%f",
                                        " %I:%M %p",
                                        " %I:%M:%S %p",
                                        " %H:%M:%S %z",
                                        ":%H:%M:%S",
                                        ":%H:%M:%S %z"};

/// More than one where the cell does not show which is the day.
std::vector<std::string> formats_that_read(std::string_view cell) {
  constexpr std::size_t shortest = 6, longest = 48;
  std::vector<std::string> found;
  cell = strip_spaces(cell);
  if (cell.size() < shortest || cell.size() > longest ||
      cell.find_first_of("./- ") == std::string_view::npos || std::ranges::none_of(cell, is_digit))
    return found;
  std::string format;
  for (const char* day : common_days)
    for (const char* time : common_times)
      if (date_scanner(cell).scan(format.assign(day).append(time))) found.push_back(format);
  return found;
}

}  // namespace

std::string checked_date_format(std::string_view format) {
  const auto refuse = [&](const std::string& why) {
    throw usage_error(
        fmt::format("--date-format cannot be {}: {}", quote_for_message(format), why),
        "Give one like '%d.%m.%Y %H:%M', made of %Y %y %m %b %d %a %H %I %p %M %S %f %z and text; "
        "or unix, or unix-ms.");
  };
  if (format == "unix" || format == "unix-ms") return format == "unix" ? "%s" : "%Q";
  std::string checked;
  std::string letters;
  const std::string_view bare = strip_spaces(format);
  for (std::size_t i = 0; i < bare.size(); ++i) {
    if (bare[i] != '%') {
      if (bare[i] != ' ' || !checked.ends_with(' ')) checked += bare[i];
      continue;
    }
    if (bare.substr(++i).starts_with('-')) ++i;  // No zero in front, which any number may lack.
    const char letter = i < bare.size() ? bare[i] : ' ';
    const std::size_t alias = std::string_view("BhAe").find(letter);
    letters += alias == std::string_view::npos ? letter : "bbad"[alias];
    if (letter == 'F' || letter == 'T')
      checked += letter == 'F' ? "%Y-%m-%d" : "%H:%M:%S";
    else if (holds("YymbdaHIpMSfz%", letters.back()))
      (checked += '%') += letters.back();
    else
      refuse(fmt::format("%{} means nothing in it", printable({&letter, 1})));
  }
  if (!format.empty() && letters.find_first_of("YyF") == std::string::npos)
    refuse("it has no year");
  if (holds(letters, 'd') && letters.find_first_of("mb") == std::string::npos)
    refuse("it has a day but no month, which is %m");
  if (holds(letters, 'I') != holds(letters, 'p')) refuse("%I and %p need each other");
  return checked;
}

bool is_other_date(std::string_view cell) { return !formats_that_read(cell).empty(); }

std::string date_remedy(std::string_view cell, std::string_view format) {
  const std::vector<std::string> formats = formats_that_read(cell);
  if (!formats.empty())
    return fmt::format("If its dates are all so, give --date-format '{}'.",
                       fmt::join(formats, "' or '"));
  if (format.empty() && (cell.size() == 10 || cell.size() == 13) &&
      std::ranges::all_of(cell, is_digit))
    return fmt::format("If it counts from 1970, give --date-format {}.",
                       cell.size() == 10 ? "unix" : "unix-ms");
  if (!format.empty()) return "Correct the cell or the format, or declare the text with --missing.";
  return "Correct the cell, declare it with --missing, or give the form, like --date-format "
         "'%d.%m.%Y'.";
}

std::string iso_text(std::string_view cell, const date_time& date) {
  cell = strip_spaces(cell);
  if (date_scanner iso(cell); iso.scan_iso() && iso.found().ticks() == date.ticks())
    return std::string(cell);
  std::string text = fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
  if (!date.has_time) return text;
  text += fmt::format("T{:02}:{:02}:{:02}", date.hour, date.minute, date.second);
  if (date.nanosecond != 0) {
    text += fmt::format(".{:09}", date.nanosecond);
    text.erase(text.find_last_not_of('0') + 1);
  }
  const int minutes = std::abs(date.offset_minutes);
  if (date.has_offset)
    text += fmt::format("{}{:02}:{:02}", date.offset_minutes < 0 ? '-' : '+', minutes / 60,
                        minutes % 60);
  return text;
}

}  // namespace twinfold::detail
