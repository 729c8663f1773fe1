#pragma once
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "twinfold/core/bytes.hpp"
#include "twinfold/io/row.hpp"

namespace twinfold::detail {

/// Bytes that may be read past the end of a batch's text, on either device.
inline constexpr std::size_t text_padding = 128;

/// Records that a scanner has found, in the memory of the device that found them.
struct record_batch {
  const char* text = nullptr;
  std::size_t text_size = 0;
  const field_span* fields = nullptr;  ///< `width` for each record. An array has none.
  std::uint32_t width = 0;
  std::uint32_t count = 0;
  const fixed_point* numbers = nullptr;  ///< `number_count` for each record.
  std::uint32_t number_count = 0;

  record_batch part(std::size_t first, std::size_t size) const {
    return {text,
            text_size,
            fields + first * width,
            width,
            static_cast<std::uint32_t>(size),
            numbers + first * number_count,
            number_count};
  }

  template <class Record>
  TWINFOLD_HOST_DEVICE decltype(auto) get(std::size_t index) const {
    if constexpr (std::is_same_v<Record, row>)
      return row(text, fields + index * width, width, numbers + index * number_count);
    else if constexpr (std::is_same_v<Record, bytes>)
      return row(text, fields + index, 1)[0];
    else
      return reinterpret_cast<const Record*>(text)[index];
  }
};

/// What `emit.fail` throws on the CPU. The scanner turns it into an input_error with its place.
struct record_fault {
  const char* at;  ///< Compared with the batch's text, never read: it may be a local of `map`.
  std::string held;
  std::string cause;
  std::string remedy;
  std::size_t record = 0;  ///< In the batch.
};

}  // namespace twinfold::detail
