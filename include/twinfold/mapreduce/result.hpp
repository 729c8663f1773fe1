#pragma once
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include "twinfold/core/statistics.hpp"
#include "twinfold/mapreduce/detail/engine.hpp"

namespace twinfold {

/// Each key that a job emitted, with its combined value. Integer keys are in numeric order, and
/// others in the order of their bytes. Keys of `bytes`, and lanes, are views into the result.
template <class Job>
class result {
 public:
  using key_type = typename Job::key;
  using mapped_type = std::conditional_t<detail::has_lanes<Job>, const_lanes, typename Job::value>;

  struct group {
    key_type key;
    mapped_type value;
  };

  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using iterator_concept = std::forward_iterator_tag;
    using value_type = group;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = group;

    iterator() = default;
    iterator(const result* owner, std::size_t index) : owner_(owner), index_(index) {}

    group operator*() const { return (*owner_)[index_]; }
    iterator& operator++() { return *this = {owner_, index_ + 1}; }
    iterator operator++(int) { return {owner_, index_++}; }
    bool operator==(const iterator&) const = default;

   private:
    const result* owner_ = nullptr;
    std::size_t index_ = 0;
  };

  result(detail::group_set groups, const context& ctx)
      : groups_(std::move(groups)), entries_(detail::order_by_key(groups_, order(), ctx)) {}

  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  iterator begin() const { return {this, 0}; }
  iterator end() const { return {this, size()}; }

  group operator[](std::size_t index) const {
    return {key_of(entries_[index]), value_of(entries_[index])};
  }
  /// The tag that a group was emitted with. Groups with one key are in the order of their tags.
  std::uint32_t tag(std::size_t index) const { return detail::entry_format::tag(entries_[index]); }

  const statistics& stats() const { return groups_.stats; }

 private:
  static constexpr detail::key_order order() {
    using plain =
        typename std::conditional_t<std::is_enum_v<key_type>, std::underlying_type<key_type>,
                                    std::type_identity<key_type>>::type;
    if (!std::is_integral_v<plain>) return detail::key_order::by_bytes;
    return std::is_signed_v<plain> ? detail::key_order::signed_integer
                                   : detail::key_order::unsigned_integer;
  }

  key_type key_of(const detail::word* entry) const {
    if constexpr (detail::has_byte_keys<Job>)
      return groups_.format.key(entry);
    else
      return detail::load_object<key_type>(entry + groups_.format.key_offset());
  }

  mapped_type value_of(const detail::word* entry) const {
    if constexpr (detail::has_lanes<Job>)
      return {detail::entry_format::value(entry), groups_.format.value_words};
    else
      return detail::load_object<mapped_type>(detail::entry_format::value(entry));
  }

  detail::group_set groups_;
  std::vector<const detail::word*> entries_;
};

}  // namespace twinfold
