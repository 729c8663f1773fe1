// Sources that are typed columns: arrays on either device, and Arrow's streams. `group`, `count`
// and `rows` read them where they lie, and only the columns that they use.
#pragma once
#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "twinfold/core/executor.hpp"
#include "twinfold/io/source.hpp"

struct ArrowArrayStream;
struct ArrowDeviceArrayStream;

namespace twinfold {
namespace detail {

/// The letter that Arrow's C interface has for a type.
template <class T>
constexpr char arrow_format_of() {
  static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8,
                "A column holds integers or floats.");
  constexpr std::size_t step = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
  return (std::is_floating_point_v<T> ? "??fg" : std::is_signed_v<T> ? "csil" : "CSIL")[step];
}

}  // namespace detail

/// Named arrays of one length, which must outlive the runs that read them. A NaN is missing.
///
///     group({frame(on_gpu(stream)).add("user", ids).add("spend", amounts)}, options)
class frame {
 public:
  /// Of arrays in host memory.
  frame() = default;
  /// Of arrays where `where` has them. On a GPU they are grouped there, after the earlier work of
  /// its stream, unless the context's device is the CPU.
  explicit frame(const executor& where);

  /// Throws usage_error where its size is not the others'.
  template <class T>
  frame& add(std::string name, const T* values, std::size_t size) {
    return add({std::move(name), detail::arrow_format_of<T>(), values}, size);
  }
  /// From a vector, a span or anything else with data() and size().
  template <class Array>
  frame& add(std::string name, const Array& array) {
    return add(std::move(name), std::data(array), std::size(array));
  }

  operator source() const;

 private:
  struct named_array {
    std::string name;
    char format;
    const void* values;
  };

  frame& add(named_array added, std::size_t size);

  std::vector<named_array> arrays_;
  std::size_t rows_ = 0;
  std::optional<int> gpu_;
  CUstream_st* stream_ = nullptr;
};

/// Takes over a stream of Arrow's C interface, which one run can then read. Messages call it
/// `name`. Throws input_error.
source arrow_stream(ArrowArrayStream* stream, const std::string& name = "<arrow>");
source arrow_stream(ArrowDeviceArrayStream* stream, const std::string& name = "<arrow>");

}  // namespace twinfold
