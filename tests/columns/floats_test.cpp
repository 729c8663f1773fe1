// Floats as decimals and back, against the standard library's conversions.
#include "columns/floats.hpp"

#include <charconv>
#include <random>

#include "columns/cpu/decimal_column.hpp"
#include "columns/number_forms.hpp"
#include "support/backends.hpp"

namespace {

namespace detail = twinfold::detail;

template <class Float>
std::string shortest_digits(Float value) {
  char text[64];
  const char* end =
      std::to_chars(text, text + sizeof text, value, std::chars_format::scientific).ptr;
  return detail::from_text({text, end}).to_string();
}

/// Any bits, prices, doubles of 17 digits, and the neighbours of powers of two and of ten.
std::vector<double> awkward_doubles(int kind, std::mt19937_64& random) {
  std::vector<double> values(detail::column_batch::most_rows - kind);
  for (double& value : values) {
    const auto small = static_cast<int>(random() % 100) - 50;
    const double towards[] = {0, 1e300};
    do {
      if (kind == 0) value = std::bit_cast<double>(random());
      if (kind == 1) value = static_cast<double>(random() % 2'000'000) / 100 - 1000;
      if (kind == 2) value = std::normal_distribution(0.0, std::pow(10.0, small / 5))(random);
      if (kind >= 3) value = std::pow(kind == 3 ? 2.0 : 10.0, small);
      if (kind >= 3 && random() % 3 != 0) value = std::nextafter(value, towards[random() % 2]);
    } while (!std::isfinite(value));
  }
  return values;
}

TEST(Floats, AreTheirShortestDecimals) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 10; ++round) {
    for (const double value : awkward_doubles(round % 5, random)) {
      ASSERT_EQ(detail::to_decimal(detail::shortest_decimal(value)).to_string(),
                shortest_digits(value));
      const auto single = static_cast<float>(std::clamp(value, -3e38, 3e38));
      ASSERT_EQ(detail::to_decimal(detail::shortest_decimal(single)).to_string(),
                shortest_digits(single));
    }
  }
}

TEST(Floats, AreTheSameInVectors) {
  test::for_each_instruction_set([] {
    std::mt19937_64 random(2);
    const auto reader = std::make_unique<detail::decimal_reader>();
    for (int round = 0; round < 10; ++round) {
      const std::vector<double> values = awkward_doubles(round % 5, random);
      const detail::column_view column{.stored = detail::storage::floats,
                                       .width = sizeof(double),
                                       .values = reinterpret_cast<const char*>(values.data())};
      const detail::decimal_column read = reader->read(column, values.size(), round < 5 ? 0 : 2);
      EXPECT_TRUE(round % 5 != 1 || read.others.empty());
      for (std::uint32_t row = 0; row < values.size(); ++row) {
        if (std::ranges::count(read.others, row) != 0) continue;
        ASSERT_EQ(detail::to_decimal(detail::fixed_point_at(read.at_home(row), detail::home_scale))
                      .to_string(),
                  shortest_digits(values[row]));
      }
    }
  });
}

TEST(Floats, AreTheNearestToADecimal) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 5000; ++round) {
    const detail::int128 units = static_cast<detail::int128>(random() >> round % 64)
                                 << round / 64 % 60;
    const int scale = round % 3 == 0 ? detail::home_scale : static_cast<int>(random() % 80) - 50;
    const std::string text = detail::to_decimal(detail::fixed_point_at(units, scale)).to_string();
    ASSERT_EQ(detail::nearest_double(units, scale), std::strtod(text.c_str(), nullptr)) << text;
  }
}

}  // namespace
