#include "jobs/group_totals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/digits.hpp"
#include "jobs/group_keys.hpp"

namespace twinfold::detail {
namespace {

constexpr word home_unit = 10'000'000'000'000'000'000U;  // 1, at the home scale.
constexpr unsigned most_places = 2000;                   // More than any value has.

decimal from_words(std::array<word, column_lanes::sum_words> words, int scale) {
  const bool negative = (words.back() >> 63) != 0;
  if (negative) negate_words<column_lanes::sum_words>(words.data());
  std::string digits;
  while (std::ranges::any_of(words, [](word each) { return each != 0; })) {
    word remainder = 0;
    for (std::size_t i = words.size(); i-- > 0;) {
      const uint128 dividend = uint128{remainder} << 64 | words[i];
      words[i] = static_cast<word>(dividend / home_unit);
      remainder = static_cast<word>(dividend % home_unit);
    }
    digits.insert(0, fmt::format("{:019}", remainder));
  }
  return {negative, std::move(digits), scale};
}

decimal from_text(std::string_view text) {
  number_text number = scan_number(text);
  std::string digits;
  while (number.digit_count != 0) digits += number.take_digit();
  return {number.negative, std::move(digits), number.exponent};
}

decimal from_extra_cell(std::string_view cell) {
  std::int16_t exponent = 0;
  std::memcpy(&exponent, cell.data() + 1, sizeof exponent);
  return {cell[0] == '-', std::string(cell.substr(1 + sizeof exponent)), exponent};
}

/// A number at the home scale whose whole part fits a word.
struct short_decimal {
  bool negative;
  word whole;
  word fraction;  // At the home scale.
};

std::optional<short_decimal> shorten(int128 units) {
  const auto size = static_cast<uint128>(units < 0 ? -units : units);
  if (size >> 64 >= home_unit) return std::nullopt;
  const auto whole = static_cast<word>(size / home_unit);
  return short_decimal{units < 0, whole, static_cast<word>(size) - whole * home_unit};
}

char* print(const short_decimal& number, char* out) {
  *out = '-';
  out = print_integer(number.whole, out + (number.negative ? 1 : 0));
  if (number.fraction == 0) return out;
  *out = '.';
  return print_fraction(number.fraction, out + 1);
}

/// Where both sides of the quotient are exact as doubles, one division rounds it rightly.
char* print_mean(const short_decimal& sum, word count, char* out) {
  word fraction = sum.fraction;
  unsigned places = word_digits;
  for (const unsigned zeros : {16, 8, 4, 2, 1}) {
    if (zeros > places || fraction % power_of_ten(zeros) != 0) continue;
    fraction /= power_of_ten(zeros);
    places -= zeros;
  }
  const uint128 dividend = uint128{sum.whole} * power_of_ten(places) + fraction;
  const uint128 divisor = uint128{count} * power_of_ten(places);
  if ((dividend | divisor) >> 53 != 0) return nullptr;
  const double mean = static_cast<double>(static_cast<word>(dividend)) /
                      static_cast<double>(static_cast<word>(divisor));
  constexpr int longest = 40;  // 17 digits, after at most 16 zeros.
  return std::to_chars(out, out + longest, sum.negative ? -mean : mean, std::chars_format::fixed)
      .ptr;
}

}  // namespace

std::uint8_t part_needed_by(aggregate_kind kind) {
  if (kind == aggregate_kind::min) return column_lanes::min;
  return kind == aggregate_kind::max ? column_lanes::max : column_lanes::sum;
}

aggregate_reader::aggregate_reader(const group_job& job, aggregate_kind kind, std::size_t column)
    : format_{job.lane_count()}, key_columns_(job.key_columns), kind_(kind) {
  if (kind == aggregate_kind::count) return;
  count_lane_ = job.first_lane(column);
  part_lane_ =
      count_lane_ + column_lanes::offset_of(part_needed_by(kind), job.numbers.parts[column]);
}

bool aggregate_reader::is_sum() const { return part_needed_by(kind_) == column_lanes::sum; }

decimal aggregate_reader::part_of(const word* entry) const {
  const word* lanes = entry_format::value(entry);
  const std::int32_t scale = group_job::scale_of_tag(entry_format::tag(entry));
  if (scale >= group_job::long_number && lanes[count_lane_] != 0) {
    key_cells cells(entry, format_, key_columns_);
    for (std::uint32_t i = 0; i < key_columns_; ++i) cells.next();
    return from_extra_cell(cells.next()).times(is_sum() ? lanes[count_lane_] : 1);
  }
  const word* part = lanes + part_lane_;
  return from_words({part[0], part[1], is_sum() ? part[2] : 0 - (part[1] >> 63)}, scale);
}

std::optional<decimal> aggregate_reader::value(group_entries group) const {
  word count = 0;
  std::optional<decimal> total;
  for (const word* entry : group) {
    const word numbers = entry_format::value(entry)[count_lane_];
    count += numbers;
    // The later pieces of a long number add to a sum, though they count as no number.
    if (kind_ == aggregate_kind::count || (numbers == 0 && !is_sum())) continue;
    decimal part = part_of(entry);
    if (total && is_sum())
      *total += part;
    else if (!total || (kind_ == aggregate_kind::min ? part < *total : part > *total))
      total = std::move(part);
  }
  if (kind_ == aggregate_kind::count) return decimal(false, std::to_string(count), 0);
  if (count == 0) return std::nullopt;
  return kind_ == aggregate_kind::mean ? total->divided_by(count) : total;
}

/// For a group that is one entry at the home scale. Returns null where the value is too long.
char* aggregate_reader::print_usual(const word* lanes, char* out) const {
  const word count = lanes[count_lane_];
  if (kind_ == aggregate_kind::count) return print_integer(count, out);
  if (count == 0) return out;
  const word* part = lanes + part_lane_;
  if (is_sum() && (part[2] != 0 - (part[1] >> 63) || part[1] == word{1} << 63)) return nullptr;
  const auto number = shorten(column_lanes::load(part));
  if (!number) return nullptr;
  return kind_ == aggregate_kind::mean ? print_mean(*number, count, out) : print(*number, out);
}

void aggregate_reader::add_cell(group_entries group, std::optional<unsigned> places,
                                row_buffer& out) const {
  std::optional<decimal> exact;
  const auto print_unless_rounded = [&](char* digits) -> char* {
    char* end = print_usual(entry_format::value(group[0]), digits);
    if (end == nullptr || !places || std::find(digits, end, '.') == end) return end;
    exact = from_text({digits, end});
    return nullptr;
  };
  const bool is_usual = group.size() == 1 && entry_format::tag(group[0]) == 0;
  if (is_usual && out.print_number(print_unless_rounded)) return;
  if (!exact) exact = value(group);
  if (exact && places) exact = exact->rounded(static_cast<int>(std::min(*places, most_places)));
  out.add_number(exact ? exact->to_string() : "");
}

}  // namespace twinfold::detail
