// Jobs as a user would write them.
#pragma once
#include "twinfold/mapreduce/job.hpp"

namespace test {

template <class Key, class Value>
struct summing {
  using key = Key;
  using value = Value;
  TWINFOLD_HOST_DEVICE static value combine(const value& a, const value& b) { return a + b; }
};

/// Counts rows by all their cells, each followed by a unit separator.
struct whole_rows : summing<twinfold::bytes, std::uint64_t> {
  TWINFOLD_HOST_DEVICE static void map(twinfold::row cells, auto& emit) {
    const auto joined = [&](auto& append) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        append(cells[i]);
        append('\x1f');
      }
    };
    emit(joined, 1);
  }
};

/// Sums a column in hundredths, by another.
struct sum_numbers : summing<twinfold::bytes, std::int64_t> {
  TWINFOLD_HOST_DEVICE static void map(twinfold::row cells, auto& emit) {
    std::int64_t cents = 0;
    if (cells.number(0).to_fixed(2, cents))
      emit(cells[0], cents);
    else if (!cells.number(0).is_missing())
      emit.fail(cells[1], "that is no price", "Give it two places at most.");
  }
};

struct by_remainder : summing<std::int32_t, std::int64_t> {
  std::int32_t divisor;
  TWINFOLD_HOST_DEVICE void map(std::int64_t item, auto& emit) const { emit(item % divisor, item); }
};

/// Even remainders come first.
struct evens_first : by_remainder {
  TWINFOLD_HOST_DEVICE static bool before(key a, key b) { return a % 2 < b % 2; }
};

struct sum_doubles : summing<char, twinfold::exact_sum> {
  TWINFOLD_HOST_DEVICE static void map(double item, auto& emit) { emit('x', item); }
};

struct point {
  std::int32_t shape, x, y;
};

/// A key and a value of odd sizes, and a `combine` that no atomic could do.
struct bounding_boxes {
  struct key {
    std::uint8_t digits[3];
  };
  struct value {
    std::int32_t left, right, low, high, points;
  };

  TWINFOLD_HOST_DEVICE static void map(const point& item, auto& emit) {
    const auto digit = [&](int unit) { return static_cast<std::uint8_t>(item.shape / unit % 10); };
    emit(key{{digit(100), digit(10), digit(1)}}, value{item.x, item.x, item.y, item.y, 1});
  }
  TWINFOLD_HOST_DEVICE static value combine(value a, value b) {
    return {a.left < b.left ? a.left : b.left, a.right > b.right ? a.right : b.right,
            a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high, a.points + b.points};
  }
};

/// Emits far more than it reads, or nothing.
struct substrings : summing<twinfold::bytes, std::uint32_t> {
  TWINFOLD_HOST_DEVICE static void map(twinfold::bytes line, auto& emit) {
    for (std::size_t first = 0; first < line.size(); ++first)
      for (std::size_t size = 1; first + size <= line.size(); ++size)
        emit(line.substr(first, size), 1);
  }
};

/// How often each of the first few letters occurs, by a word's first letter, tagged with its size.
struct letter_counts {
  using key = twinfold::bytes;
  using value = twinfold::lanes;

  std::size_t letters;

  std::size_t lane_count() const { return letters; }
  TWINFOLD_HOST_DEVICE static void map(twinfold::bytes word, auto& emit) {
    const auto counts = [&](twinfold::lanes out) {
      for (std::uint64_t& lane : out) lane = 0;
      for (const char letter : word)
        if (const auto lane = static_cast<std::size_t>(letter - 'a'); lane < out.size())
          ++out[lane];
    };
    emit(word.substr(0, 1), counts, static_cast<std::uint32_t>(word.size()));
  }
  TWINFOLD_HOST_DEVICE static void combine(twinfold::lanes into, twinfold::const_lanes from) {
    for (std::size_t i = 0; i < into.size(); ++i) into[i] += from[i];
  }
};

struct refuse_negatives : summing<int, int> {
  TWINFOLD_HOST_DEVICE static void map(int item, auto& emit) {
    if (item < 0) return emit.fail({}, "it is negative", "Take it out.");
    emit(0, 1);
  }
};

}  // namespace test
