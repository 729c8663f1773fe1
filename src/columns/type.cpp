#include "columns/type.hpp"

#include <charconv>
#include <tuple>

#include "columns/date_time.hpp"
#include "core/text.hpp"

namespace twinfold::detail {
namespace {

constexpr std::tuple<std::string_view, storage, std::size_t> plain_types[] = {
    {"n", storage::nulls, 0},           {"b", storage::bits, 0},
    {"c", storage::signed_integers, 1}, {"C", storage::unsigned_integers, 1},
    {"s", storage::signed_integers, 2}, {"S", storage::unsigned_integers, 2},
    {"i", storage::signed_integers, 4}, {"I", storage::unsigned_integers, 4},
    {"l", storage::signed_integers, 8}, {"L", storage::unsigned_integers, 8},
    {"e", storage::floats, 2},          {"f", storage::floats, 4},
    {"g", storage::floats, 8},          {"u", storage::offset_text, 4},
    {"U", storage::offset_text, 8},     {"z", storage::offset_text, 4},
    {"Z", storage::offset_text, 8},     {"vu", storage::viewed_text, 16},
    {"vz", storage::viewed_text, 16}};

int integer_in(std::string_view text) {
  int value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// Like "d:12,2", with the bits after one more comma where they are not 128.
void read_decimal_type(column_type& into) {
  const auto parts = split(std::string_view(into.format).substr(2), ',');
  if (parts.size() < 2) return;
  into.stored = storage::decimals;
  into.precision = integer_in(parts[0]);
  into.places = integer_in(parts[1]);
  into.width = parts.size() > 2 ? integer_in(parts[2]) / 8 : 16;
}

/// "t", a letter for the meaning, one for the unit, and for a timestamp a colon and its zone.
void read_temporal_type(column_type& into) {
  constexpr meaning meanings[] = {meaning::date, meaning::time_of_day, meaning::timestamp,
                                  meaning::duration};
  const std::size_t which = std::string_view("dtsD").find(into.format[1]);
  if (which == std::string_view::npos) return;
  into.stored = storage::signed_integers;
  into.means = meanings[which];
  const char unit = into.format[2];
  if (const std::size_t step = std::string_view("smun").find(unit); step != std::string_view::npos)
    into.units_per_day =
        seconds_per_day * static_cast<std::int64_t>(power_of_ten(3 * static_cast<unsigned>(step)));
  const bool is_short_time = into.means == meaning::time_of_day && (unit == 's' || unit == 'm');
  into.width = unit == 'D' || is_short_time ? 4 : 8;
  if (into.format.size() > 4) into.zone = into.format.substr(4);
}

}  // namespace

column_type::column_type(std::string_view spelled)
    : format(spelled), is_utf8(spelled == "u" || spelled == "U" || spelled == "vu") {
  for (const auto& [its_format, its_storage, its_width] : plain_types)
    if (spelled == its_format) std::tie(stored, width) = std::pair(its_storage, its_width);
  if (spelled == "b") means = meaning::flag;
  if (spelled.starts_with("w:")) {
    stored = storage::fixed_text;
    width = integer_in(spelled.substr(2));
  }
  if (spelled.starts_with("d:")) read_decimal_type(*this);
  if (spelled.starts_with('t') && spelled.size() >= 3) read_temporal_type(*this);
}

}  // namespace twinfold::detail
