// Jobs that keep what they emit, as a user would write them.
#pragma once
#include "twinfold/mapreduce/job.hpp"

namespace test {

using twinfold::bytes;
using twinfold::column;
using twinfold::keyed;
using twinfold::record_position;

/// Emits an item as often as a table says for its last digit, each time one higher.
struct repeat_by_digit {
  using output = std::int64_t;

  int unrelated = 0;
  struct {
    twinfold::side_data<std::uint16_t> times;
  } nested;

  TWINFOLD_HOST_DEVICE void map(std::int64_t item, auto& emit) const {
    if (item < 0) return emit.fail({}, "it is negative", "Take it out.");
    for (int i = 0; i < nested.times[item % 10]; ++i) emit(item + i);
  }
};

struct placed_text {
  using output = keyed<record_position, bytes>;
  TWINFOLD_HOST_DEVICE void map(bytes text, auto& emit) const { emit(emit.position(), text); }
};

struct no_empty_lines {
  using output = char;
  TWINFOLD_HOST_DEVICE void map(bytes line, auto& emit) const {
    if (line.empty()) emit.fail({}, "it is empty", "Take it out.");
  }
};

/// Fails on a row only after it has emitted.
struct placed_cells {
  using output = keyed<record_position, bytes>;
  TWINFOLD_HOST_DEVICE void map(twinfold::row cells, auto& emit) const {
    emit(emit.position(), cells[0]);
    if (cells[0] == "bad") emit.fail(cells[0], "it is bad", "Mend it.");
  }
};

/// Groups lines of the form key=value.
struct split_lines {
  using key = bytes;
  using value = bytes;
  TWINFOLD_HOST_DEVICE void map(bytes line, auto& emit) const {
    emit(line.substr(0, line.find('=')), line.substr(line.find('=') + 1));
  }
};

/// The same, with long keys first. Keys of one length tie.
struct longest_first : split_lines {
  TWINFOLD_HOST_DEVICE bool before(bytes a, bytes b) const { return a.size() > b.size(); }
};

/// A line for each two neighbouring values of a key.
struct neighbours : split_lines {
  using output = bytes;
  TWINFOLD_HOST_DEVICE void reduce(bytes name, column<bytes> values, auto& emit) const {
    for (std::size_t i = 1; i < values.size(); ++i) {
      if (values[i] == "bad") return emit.fail({}, "it has a bad value", "Mend it.");
      emit([&](auto& append) {
        append(name);
        append('=');
        append(values[i - 1]);
        append(values[i]);
      });
    }
  }
};

/// Each item's index, by the item.
template <class Key>
struct indexes_of {
  using key = Key;
  using value = std::uint32_t;
  TWINFOLD_HOST_DEVICE void map(Key item, auto& emit) const {
    emit(item, emit.position().offset());
  }
};

/// A key and a value of odd sizes.
struct digits_of {
  struct key {
    std::uint8_t digits[3];
  };
  struct value {
    std::int16_t item, negated, seven;
  };
  TWINFOLD_HOST_DEVICE void map(std::int16_t item, auto& emit) const {
    const auto digit = [&](int unit) { return static_cast<std::uint8_t>(item / unit % 10); };
    emit({{digit(1), digit(10), digit(100)}}, {item, static_cast<std::int16_t>(-item), 7});
  }
};

/// Follows a job that groups: how many keys have each number of values, the largest first.
struct sizes_of_groups {
  using key = std::uint64_t;
  using value = std::uint64_t;
  TWINFOLD_HOST_DEVICE void map(keyed<bytes, column<bytes>> group, auto& emit) const {
    if (group.key == "bad") return emit.fail({}, "it is bad", "Mend it.");
    emit(group.value.size(), 1);
  }
  TWINFOLD_HOST_DEVICE value combine(value a, value b) const { return a + b; }
  TWINFOLD_HOST_DEVICE bool before(key a, key b) const { return a > b; }
};

/// Follows that one.
struct products {
  using output = std::uint64_t;
  TWINFOLD_HOST_DEVICE void map(keyed<std::uint64_t, std::uint64_t> pair, auto& emit) const {
    emit(pair.key * pair.value);
  }
};

}  // namespace test
