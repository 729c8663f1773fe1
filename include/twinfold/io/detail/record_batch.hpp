#pragma once
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <type_traits>

#include "twinfold/core/bytes.hpp"
#include "twinfold/io/detail/table_view.hpp"
#include "twinfold/io/record_position.hpp"
#include "twinfold/io/row.hpp"

namespace twinfold::detail {

/// Bytes that may be read past the end of a batch's text, on either device.
inline constexpr std::size_t text_padding = 128;

/// From `offset` on, a text goes on as its source does from `at`. Both count bytes, or items.
struct anchor {
  std::uint32_t offset;
  record_position at;
};

/// Where the records of a batch come from.
struct record_origins {
  const anchor* anchors = nullptr;  ///< By offset, the first at 0.
  std::uint32_t anchor_count = 0;
  std::uint32_t start = 0;  ///< Of the batch's text, among the anchors' offsets.
  /// The byte before each row, at every `row_step`th place. Words and items have none.
  const std::uint32_t* before_rows = nullptr;
  std::uint32_t row_step = 0;
};

struct record_layout;

/// Records that a scanner has found, in the memory of the device that found them.
struct record_batch {
  const char* text = nullptr;
  std::size_t text_size = 0;
  const field_span* fields = nullptr;  ///< `width` for each record. An array has none.
  std::uint32_t width = 0;
  std::uint32_t count = 0;
  const fixed_point* numbers = nullptr;  ///< `number_count` for each record.
  std::uint32_t number_count = 0;
  record_origins origins = {};
  table_view table = {};  ///< In place of fields, for the records of an earlier result.

  const record_layout* layout = nullptr;  ///< On the host. Null unless a scanner found them.

  record_batch part(std::size_t first, std::size_t size) const {
    record_batch rest = *this;
    rest.fields += first * width;
    rest.numbers += first * number_count;
    rest.origins.before_rows += first * origins.row_step;
    rest.count = static_cast<std::uint32_t>(size);
    return rest;
  }

  /// Among the anchors' offsets.
  TWINFOLD_HOST_DEVICE std::uint32_t start_of(std::size_t index) const {
    if (origins.row_step != 0)
      return origins.start + origins.before_rows[index * origins.row_step] + 1;
    return origins.start + (width != 0 ? fields[index].begin : static_cast<std::uint32_t>(index));
  }

  TWINFOLD_HOST_DEVICE record_position position_of(std::size_t index) const {
    const std::uint32_t start = start_of(index);
    const anchor* last = origins.anchors;
    for (std::uint32_t left = origins.anchor_count; left > 1; left -= left / 2)
      if (last[left / 2].offset <= start) last += left / 2;
    return {0, last->at.bits() + (start - last->offset)};
  }

  template <class Record>
  TWINFOLD_HOST_DEVICE decltype(auto) get(std::size_t index) const {
    if constexpr (std::is_same_v<Record, row>)
      return row(text, fields + index * width, width, numbers + index * number_count);
    else if constexpr (std::is_same_v<Record, bytes>)
      return fields != nullptr ? row(text, fields + index, 1)[0] : table.get<bytes>(index);
    else if constexpr (is_keyed<Record>)
      return table.size != 0 ? table.get<Record>(index)
                             : reinterpret_cast<const Record*>(text)[index];
    else
      return reinterpret_cast<const Record*>(table.size != 0 ? table.values.data : text)[index];
  }
};

/// What `emit.fail` throws on the CPU. The scanner turns it into an input_error with its place.
struct record_fault {
  const char* at;  ///< Compared with the batch's text, never read: it may be a local of `map`.
  std::string held;
  std::string cause;
  std::string remedy;
  std::size_t record = 0;          ///< In the batch.
  std::exception_ptr thrown = {};  ///< Where the job threw instead.
};

}  // namespace twinfold::detail
