#pragma once
#include <initializer_list>
#include <optional>
#include <string>

#include "segments/requests.hpp"

namespace twinfold::detail::segmented {

/// An array, by the name that its parameter has.
struct argument {
  template <class Void>
  argument(const char* called, const erased<Void>& array)
      : name(called),
        data(array.data),
        size(array.rows),
        width(array.width),
        bytes(array.rows * array.row_bytes()) {}

  template <class Void>
  argument(const char* called, basic_index_view<Void> view)
      : name(called),
        data(view.data()),
        size(view.size()),
        bytes(size * (view.is_wide() ? 8 : 4)) {}

  const char* name;
  const void* data;
  std::size_t size;
  std::size_t width = 1;
  std::size_t bytes;
};

/// The checks of one call. Each throws usage_error, which names the call, where it fails.
class checks {
 public:
  checks(const char* call, const executor& on) : call_(call), on_(on) {}

  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;

  /// No output overlaps another array, and on a checked executor the device can reach them all.
  void memory(std::initializer_list<argument> inputs,
              std::initializer_list<argument> outputs) const;

  /// `array` has `size` items or rows. `rule` completes "Give it".
  void length(const argument& array, std::size_t size, const char* rule) const;
  void width(const argument& array, std::size_t width) const;
  void holds(const char* name, index_view array, std::size_t largest) const;

  /// Returns the total.
  std::size_t sizes(const char* name, index_view sizes, const survey& found) const;
  /// Without a survey, checks what the lengths alone tell.
  void sizes_fill(const char* name, index_view sizes, const std::optional<survey>& found,
                  const argument& output) const;

  std::size_t segments_of(index_view offsets) const;
  /// Reads the offsets only on a checked executor. `source` names what has that many items.
  void offsets(index_view offsets, std::size_t items, const char* source) const;
  std::size_t last_offset(index_view offsets) const;

  /// Each of `ids` is below `limit`. Reads them only on a checked executor. `counted_as` is the
  /// singular of what `limit` counts.
  void ids(const char* name, index_view ids, std::size_t limit, const char* counted_as) const;

 private:
  index_t read(index_view from, index_t at) const;
  std::string shown(index_view from, index_t at) const;

  const char* call_;
  const executor& on_;
};

}  // namespace twinfold::detail::segmented
