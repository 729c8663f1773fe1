// Counts, sums, means, and the extremes of numbers.
#include <array>
#include <charconv>

#include "query/finish/aggregate_reader.hpp"
#include "query/finish/number_forms.hpp"
#include "query/map/column_lanes.hpp"

namespace twinfold::detail {
namespace {

word lane_total(group_entries group, std::uint32_t lane) {
  word total = 0;
  for (const word* entry : group) total += entry_format::value(entry)[lane];
  return total;
}

decimal part_of(const word* entry, const number_column_lanes& column, unsigned part) {
  const word* lanes = entry_format::value(entry);
  const word count = lanes[column.first_lane];
  if (entry_format::tag(entry) == key_form::long_number_tag && count != 0) {
    decimal number = from_sortable(column.format.cells(entry).last());
    if (part == column_lanes::squares) return (number * number).times(count);
    return part == column_lanes::sum ? number.times(count) : number;
  }
  const int scale = key_form::scale_of_tag(entry_format::tag(entry));
  const word* words = column.part_in(lanes, part);
  if (part == column_lanes::squares)
    return from_words({words, column_lanes::square_words}, 2 * scale);
  return from_words(std::span(words, part == column_lanes::sum ? column_lanes::sum_words
                                                               : column_lanes::extreme_words),
                    scale);
}

TWINFOLD_DETAIL_INLINE std::optional<short_decimal> short_sum(const word* sum) {
  if (sum[2] != 0 - (sum[1] >> 63) || sum[1] == word{1} << 63) return std::nullopt;
  return short_decimal::of(column_lanes::load(sum));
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

class count_reader final : public aggregate_reader {
 public:
  explicit count_reader(std::uint32_t lane) : lane_(lane) {}

 private:
  aggregate_value value(group_entries group) const override {
    return {decimal(false, std::to_string(lane_total(group, lane_)), 0)};
  }
  char* print_usual(const word* lanes, char* out) const override {
    return print_integer(lanes[lane_], out);
  }

  std::uint32_t lane_;
};

class part_reader final : public aggregate_reader {
 public:
  part_reader(const number_column_lanes& column, unsigned part, bool divides)
      : column_(column),
        part_(part),
        part_lane_(column.first_lane + column_lanes::offset_of(part, column.parts)),
        divides_(divides) {}

 private:
  aggregate_value value(group_entries group) const override {
    const word count = column_.count(group);
    if (count == 0) return {};
    const decimal total = column_.read(group, part_);
    return {divides_ ? total.divided_by(count) : total};
  }

  char* print_usual(const word* lanes, char* out) const override {
    const word count = lanes[column_.first_lane];
    if (count == 0) return out;
    const auto number = part_ == column_lanes::sum
                            ? short_sum(lanes + part_lane_)
                            : short_decimal::of(column_lanes::load(lanes + part_lane_));
    if (!number) return nullptr;
    return divides_ ? print_mean(*number, count, out) : number->print(out);
  }

  number_column_lanes column_;
  unsigned part_;
  std::uint32_t part_lane_;
  bool divides_;
};

}  // namespace

word number_column_lanes::count(group_entries group) const { return lane_total(group, first_lane); }

const word* number_column_lanes::part_in(const word* lanes, unsigned part) const {
  return lanes + first_lane + column_lanes::offset_of(part, parts);
}

decimal number_column_lanes::read(group_entries group, unsigned part) const {
  const bool is_extreme = part == column_lanes::min || part == column_lanes::max;
  decimal total;
  bool is_first = true;
  for (const word* entry : group) {
    // The later pieces of a long number add to a sum, though they count as no number.
    if (is_extreme && entry_format::value(entry)[first_lane] == 0) continue;
    decimal next = part_of(entry, *this, part);
    if (!is_extreme && !is_first)
      total += next;
    else if (is_first || (part == column_lanes::min ? next < total : next > total))
      total = std::move(next);
    is_first = false;
  }
  return total;
}

shared_reader make_count_reader(std::uint32_t lane) { return std::make_shared<count_reader>(lane); }

shared_reader make_part_reader(const number_column_lanes& column, unsigned part) {
  return std::make_shared<part_reader>(column, part, false);
}

shared_reader make_mean_reader(const number_column_lanes& column) {
  return std::make_shared<part_reader>(column, column_lanes::sum, true);
}

}  // namespace twinfold::detail
