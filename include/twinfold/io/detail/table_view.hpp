#pragma once
#include <cstdint>

#include "twinfold/io/column.hpp"

namespace twinfold::detail {

/// The key of a record that is only a value.
struct no_key {};

/// The parts of a record.
template <class Record>
struct parts_of_record {
  using key = no_key;
  using value = Record;
};

template <class Key, class Value>
struct parts_of_record<keyed<Key, Value>> {
  using key = Key;
  using value = Value;
};

template <class Record>
inline constexpr bool is_keyed = !std::is_same_v<typename parts_of_record<Record>::key, no_key>;

template <class T>
inline constexpr bool is_column = false;
template <class T>
inline constexpr bool is_column<column<T>> = true;

/// Records as flat arrays, in the memory of either device: the form of every result.
struct table_view {
  std::size_t size = 0;
  raw_column keys = {};
  raw_column values = {};
  index_t* groups = nullptr;      ///< The offsets of each key's values. Null where each has one.
  std::uint32_t* tags = nullptr;  ///< One for each value, or null.

  TWINFOLD_HOST_DEVICE std::size_t first_value(std::size_t record) const {
    return groups != nullptr ? static_cast<std::size_t>(groups[record]) : record;
  }

  table_view part(std::size_t first, std::size_t count) const {
    if (groups != nullptr) return {count, keys.from(first), values, groups + first};
    return {count, keys.from(first), values.from(first)};
  }

  template <class Record>
  TWINFOLD_HOST_DEVICE decltype(auto) get(std::size_t index) const {
    using key = typename parts_of_record<Record>::key;
    using value = typename parts_of_record<Record>::value;
    if constexpr (!is_keyed<Record>) {
      return item_reader<value>::read(values, index);
    } else if constexpr (is_column<value>) {
      const auto count = static_cast<std::size_t>(groups[index + 1] - groups[index]);
      return Record{item_reader<key>::read(keys, index),
                    {values.from(static_cast<std::size_t>(groups[index])), count}};
    } else {
      return Record{item_reader<key>::read(keys, index), item_reader<value>::read(values, index)};
    }
  }
};

}  // namespace twinfold::detail
