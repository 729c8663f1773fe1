#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "segments/support.hpp"
#include "segments/user_calls.hpp"

namespace {

using test::as;
using test::same_bytes;
using test::size_list;
using testing::ElementsAre;
using twinfold::index_t;
using twinfold::reduction;

template <class T>
struct folded {
  std::vector<T> totals, inclusive, exclusive;
};

/// From left to right, each column by itself. `given` starts an exclusive scan, and stands for an
/// empty segment.
template <class T>
folded<T> plain_fold(const std::vector<T>& values, const size_list& each, std::size_t width,
                     T given, auto combine) {
  folded<T> out{std::vector<T>(each.size() * width, given), values, values};
  const T* value = values.data();
  T* inclusive = out.inclusive.data();
  T* exclusive = out.exclusive.data();
  T* totals = out.totals.data();
  for (const index_t size : each) {
    for (index_t rank = 0; rank < size; ++rank) {
      for (T* total = totals; total != totals + width; ++total, ++value) {
        *exclusive++ = rank == 0 ? given : combine(given, *total);
        *inclusive++ = *total = rank == 0 ? *value : combine(*total, *value);
      }
    }
    totals += width;
  }
  return out;
}

/// Whole numbers from -8 to 7, whose sums a float holds exactly in any order.
template <class T>
std::vector<T> small_numbers(std::size_t count) {
  std::vector<signed char> numbers = test::noise<signed char>(count);
  for (signed char& number : numbers) number >>= 4;
  return as<T>(numbers);
}

/// Sums of these round at nearly every step.
template <class T>
std::vector<T> rough_numbers(std::size_t count) {
  return as<T>(test::noise<std::int32_t>(count));
}

index_t total_of(const size_list& each) { return test::offsets_of(each).back(); }

class Fold : public test::on_each_device {
 protected:
  template <class T, class Offset = int>
  folded<T> fold(const std::vector<T>& values, const size_list& each, std::size_t width,
                 reduction operation, T given) {
    const auto items = upload(values);
    const auto offsets = upload(as<Offset>(test::offsets_of(each)));
    const auto totals = poisoned<T>(each.size() * width);
    twinfold::segmented_reduce(on, items.rows(width), offsets, totals.rows(width), operation,
                               given);
    if constexpr (sizeof(T) >= 4) {
      if (width == 1) {
        const auto inclusive = poisoned<T>(values.size());
        twinfold::segmented_scan(on, items, offsets, inclusive, operation);
        twinfold::segmented_exclusive_scan(on, items, offsets, items, operation, given);
        return {totals.read(), inclusive.read(), items.read()};
      }
    }
    return {totals.read(), {}, {}};
  }

  template <class T>
  folded<T> fold_with_then(const std::vector<T>& values, const size_list& each, std::size_t width,
                           T given) {
    const auto items = upload(values);
    const auto offsets = upload(test::offsets_of(each));
    const auto totals = poisoned<T>(each.size() * width);
    test::user_folds<T>::reduce(on, items.rows(width), offsets, totals.rows(width), given);
    if (width > 1) return {totals.read(), {}, {}};
    const auto exclusive = poisoned<T>(values.size());
    test::user_folds<T>::scan(on, items.span(), offsets, exclusive.span(), &given);
    test::user_folds<T>::scan(on, items.span(), offsets, items.span(), nullptr);
    return {totals.read(), items.read(), exclusive.read()};
  }

  template <class T>
  static void expect_same(const folded<T>& actual, const folded<T>& expected,
                          std::size_t width = 1) {
    EXPECT_TRUE(same_bytes(actual.totals, expected.totals));
    if (width > 1) return;
    EXPECT_TRUE(same_bytes(actual.inclusive, expected.inclusive));
    EXPECT_TRUE(same_bytes(actual.exclusive, expected.exclusive));
  }

  template <class T, class Offset = int>
  void check(const std::vector<T>& values, const size_list& each, std::size_t width,
             reduction operation) {
    const auto combine = [operation](T a, T b) {
      return operation == reduction::sum ? a + b : (operation == reduction::min) == (a < b) ? a : b;
    };
    expect_same(fold<T, Offset>(values, each, width, operation, 3),
                plain_fold<T>(values, each, width, 3, combine), width);
  }

  template <class T>
  void check_then(const size_list& each, std::size_t width) {
    std::vector<T> values = test::noise<T>(total_of(each) * width + 1);
    for (T& value : values) make_invertible(value);
    const T given = values.back();
    values.pop_back();
    expect_same(
        fold_with_then(values, each, width, given),
        plain_fold(values, each, width, given, [](const T& a, const T& b) { return a.then(b); }),
        width);
  }

  /// An even factor would soon wipe out all that came before it.
  template <class Word>
  static void make_invertible(test::line<Word>& line) {
    line.a |= 1;
  }
  static void make_invertible(test::many_lines& lines) {
    for (auto& line : lines.each) make_invertible(line);
  }

  /// What `action` gives with one thread of the CPU.
  auto on_one_core(auto&& action) {
    const twinfold::executor own =
        std::exchange(on, twinfold::on_cpu(twinfold::context({.threads = 1})));
    auto result = action();
    on = own;
    return result;
  }
};

TEST_P(Fold, SumsIntegersWithWrapping) {
  for_each_shape([&](const size_list& each) {
    check(test::noise<std::uint32_t>(total_of(each)), each, 1, reduction::sum);
    check<std::uint64_t, index_t>(test::noise<std::uint64_t>(total_of(each)), each, 1,
                                  reduction::sum);
  });
}

TEST_P(Fold, SumsFloats) {
  for_each_shape([&](const size_list& each) {
    check(small_numbers<float>(total_of(each)), each, 1, reduction::sum);
    check(small_numbers<double>(total_of(each)), each, 1, reduction::sum);
  });
}

TEST_P(Fold, FindsExtremesOfEachType) {
  int turn = 0;
  for_each_shape([&](const size_list& each) {
    const std::size_t count = total_of(each);
    const reduction operation = turn % 2 == 0 ? reduction::min : reduction::max;
    switch (turn++ % 14 / 2) {
      case 0: return check(test::noise<std::uint32_t>(count), each, 1, operation);
      case 1: return check(test::noise<std::int64_t>(count), each, 1, operation);
      case 2: return check(test::noise<std::uint64_t>(count), each, 1, operation);
      case 3: return check(rough_numbers<float>(count), each, 1, operation);
      case 4: return check(rough_numbers<double>(count), each, 1, operation);
      default: return check(test::noise<std::int32_t>(count), each, 1, operation);
    }
  });
}

TEST_P(Fold, KeepsTheOrderOfAUsersOperation) {
  for_each_shape([&](const size_list& each) { check_then<test::line<std::uint32_t>>(each, 1); });
}

TEST_P(Fold, TakesLargeItems) {
  for_each_shape([&](const size_list& each) { check_then<test::many_lines>(each, 1); }, 10'000);
  check_then<test::many_lines>({3, 256 * 1024 + 9000, 2}, 1);  // Three levels of nodes.
}

TEST_P(Fold, ReducesRows) {
  for_each_shape([&](const size_list& each) { check_then<test::line<std::uint32_t>>(each, 2); });
  for_each_shape(
      [&](const size_list& each) {
        check(test::noise<std::uint32_t>(total_of(each) * 3), each, 3, reduction::max);
        check(small_numbers<float>(total_of(each) * 8), each, 8, reduction::sum);
      },
      10'000);
  for (const std::size_t width : {127, 128, 1100})
    check(small_numbers<float>(700 * width), {3, 0, 600, 97}, width, reduction::sum);
}

TEST_P(Fold, GivesTheBitsOfOneCore) {
  const auto check_bits = [&](const size_list& each) {
    const std::vector<float> values = rough_numbers<float>(total_of(each));
    const auto sums = [&] { return fold(values, each, 1, reduction::sum, 0.25f); };
    const folded<float> actual = sums();
    expect_same(actual, on_one_core(sums));
    const size_list offsets = test::offsets_of(each);
    for (std::size_t segment = 0; segment < each.size(); ++segment) {
      if (each[segment] == 0) continue;
      ASSERT_EQ(actual.totals[segment], actual.inclusive[offsets[segment + 1] - 1]);
    }
  };
  for_each_shape(check_bits);
  if (is_gpu()) check_bits({70'000, 9'000'000, 5, 400'000});  // Three levels of nodes.
}

TEST_P(Fold, GivesTheBitsOfOneCoreForOtherTypesAndRows) {
  const size_list each = {700, 0, 3, 290'000, 2049, 1, 40'000};
  const std::size_t count = total_of(each);
  const auto check_bits = [&](auto&& action) { expect_same(action(), on_one_core(action)); };
  std::vector<double> doubles = rough_numbers<double>(count);
  for (double& value : doubles) value /= 3;
  check_bits([&] { return fold(doubles, each, 1, reduction::sum, 0.0); });
  const std::vector<float> floats = rough_numbers<float>(count * 4);
  check_bits([&] { return fold(floats, each, 4, reduction::mean, 0.0f); });
  std::vector<test::point> points(count);
  std::memcpy(points.data(), floats.data(), count * sizeof(test::point));
  check_bits([&] { return fold_with_then(points, each, 1, {1, 2, 3}); });
}

TEST_P(Fold, BracketsByPositionAlone) {
  const std::vector<float> values = rough_numbers<float>(20'000);
  size_list crowded(50'000);
  crowded[7] = 999;
  crowded.back() = 19'001;
  EXPECT_EQ(fold(values, {999, 19'001}, 1, reduction::sum, 0.0f).totals.back(),
            fold(values, crowded, 1, reduction::sum, 0.0f).totals.back());
}

TEST_P(Fold, SumsHalvesInFloat) {
  const auto check_halves = [&]<class Half>(Half, const size_list& each, std::size_t width,
                                            reduction operation) {
    const std::vector<float> values = small_numbers<float>(total_of(each) * width);
    const auto combine = [=](float a, float b) {
      return operation == reduction::sum ? a + b : std::max(a, b);
    };
    EXPECT_TRUE(same_bytes(fold(as<Half>(values), each, width, operation, Half(3.0f)).totals,
                           as<Half>(plain_fold(values, each, width, 3.0f, combine).totals)));
  };
  for (const std::size_t width : {1, 3, 8, 16}) {
    for (const reduction operation : {reduction::sum, reduction::max}) {
      check_halves(twinfold::float16{}, {0, 5, 9000, 1, 300}, width, operation);
      check_halves(twinfold::bfloat16{}, {0, 5, 9000, 1, 300}, width, operation);
    }
  }
}

TEST_P(Fold, TakesExactMeansOfIntegers) {
  const auto means = [&]<class T>(const std::vector<T>& values, const size_list& each,
                                  std::size_t width = 1) {
    const auto results = poisoned<double>(each.size() * width);
    twinfold::segmented_reduce(on, upload(values).rows(width), upload(test::offsets_of(each)),
                               results.rows(width), reduction::mean);
    return results.read();
  };
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  EXPECT_THAT(means(std::vector<std::int64_t>{most, most, 1 - most, -most, -3, -4}, {4, 0, 2}),
              ElementsAre(0.25, testing::IsNan(), -3.5));
  EXPECT_THAT(means(std::vector<std::uint64_t>(5000, ~std::uint64_t{0}), {5000}),
              ElementsAre(0x1p64));
  EXPECT_THAT(means(std::vector<std::uint32_t>(9000, 4'000'000'001), {1, 8999}),
              testing::Each(4'000'000'001));
  EXPECT_THAT(means(std::vector<std::int32_t>(9000, -2'000'000'001), {1, 2249}, 4),
              testing::Each(-2'000'000'001));
}

TEST_P(Fold, GivesIdentitiesForEmptySegments) {
  const auto empty = [&]<class T>(T, reduction operation) {
    const auto result = poisoned<T>(1);
    twinfold::segmented_reduce(on, poisoned<T>(0), upload<int>({0, 0}), result, operation);
    return result.read()[0];
  };
  EXPECT_EQ(empty(0, reduction::sum), 0);
  EXPECT_EQ(empty(0, reduction::min), std::numeric_limits<int>::max());
  EXPECT_EQ(empty(index_t{}, reduction::max), std::numeric_limits<index_t>::min());
  EXPECT_EQ(empty(0u, reduction::min), ~0u);
  EXPECT_EQ(empty(0u, reduction::max), 0);
  EXPECT_EQ(empty(0.0, reduction::min), INFINITY);
  EXPECT_EQ(empty(0.0f, reduction::max), -INFINITY);
  EXPECT_TRUE(std::isnan(empty(0.0f, reduction::mean)));
  EXPECT_EQ(empty(twinfold::float16{}, reduction::max).bits, 0xFC00);
}

TEST_P(Fold, GivesOneNanAndKeepsSignedZeros) {
  const auto nan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<float> values = {INFINITY, -INFINITY, 1,     std::bit_cast<float>(0xFFC0'1234),
                                     2,        -0.0f,     -0.0f, 0.0f,
                                     -0.0f,    1e-45f,    1e-45f};
  const size_list each = {2, 3, 2, 2, 2};
  EXPECT_TRUE(same_bytes(fold(values, each, 1, reduction::sum, 0.0f).totals,
                         {nan, nan, -0.0f, 0.0f, 3e-45f}));
  EXPECT_TRUE(same_bytes(fold(values, each, 1, reduction::min, 0.0f).totals,
                         {-INFINITY, nan, -0.0f, 0.0f, 1e-45f}));
  EXPECT_TRUE(same_bytes(fold(values, each, 1, reduction::max, 0.0f).totals,
                         {INFINITY, nan, -0.0f, 0.0f, 1e-45f}));
}

TEST_ON_EACH_DEVICE(Fold);

}  // namespace
