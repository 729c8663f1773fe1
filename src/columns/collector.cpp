#include "columns/collector.hpp"

#include <algorithm>
#include <cstring>

#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {
namespace {

template <class Code>
void append_codes(const column_view& column, std::size_t rows, byte_buffer& into) {
  const auto* const given = reinterpret_cast<const std::uint32_t*>(column.codes);
  std::transform(given, given + rows, reinterpret_cast<Code*>(into.extend(rows * sizeof(Code))),
                 [](std::uint32_t code) { return static_cast<Code>(code); });
}

std::size_t width_of_codes(std::size_t dictionary_size) {
  return dictionary_size <= 1U << 8 ? 1 : dictionary_size <= 1U << 16 ? 2 : 4;
}

}  // namespace

bool column_collector::can_append(const column_view& more) const {
  return rows_ == 0 || (more.is_dictionary() == kind_.is_dictionary() &&
                        (!more.is_dictionary() || more.dictionary_id == kind_.dictionary_id));
}

void column_collector::append_validity(bitmap valid, std::size_t rows) {
  if (valid.bits == nullptr && validity_.empty()) return;
  validity_.resize(divide_up(rows_ + rows, 64), ~word{0});
  for (std::size_t row = 0, at = rows_; valid.bits != nullptr && row < rows; ++row, ++at)
    validity_[at / 64] ^= word{!valid[row]} << at % 64;
}

void column_collector::append(const column_view& more, std::size_t rows) {
  kind_ = more;
  append_validity(more.is_dictionary() ? more.code_validity : more.validity, rows);
  rows_ += rows;
  if (more.is_dictionary()) {
    const std::size_t width = width_of_codes(more.dictionary_size);
    (width == 1   ? append_codes<std::uint8_t>
     : width == 2 ? append_codes<std::uint16_t>
                  : append_codes<std::uint32_t>)(more, rows, items_);
  } else if (more.stored == storage::spanned_text) {
    const auto* const given = reinterpret_cast<const field_span*>(more.values);
    auto* const spans = reinterpret_cast<field_span*>(items_.extend(rows * sizeof(field_span)));
    for (std::size_t row = 0; row < rows; ++row) {
      const auto [begin, end] = given[row];
      const auto start = static_cast<std::uint32_t>(text_.size());
      text_.append_padded({more.text + begin, end - begin});
      spans[row] = {start, start + (end - begin)};
    }
  } else {
    items_.append({more.values, rows * more.width});
  }
}

column_view column_collector::view() {
  const bitmap valid{validity_.empty() ? nullptr : reinterpret_cast<const char*>(validity_.data())};
  column_view all = kind_;
  if (all.is_dictionary()) {
    all.codes = items_.data();
    all.code_width = width_of_codes(all.dictionary_size);
    all.code_validity = valid;
    return all;
  }
  if (all.stored == storage::spanned_text) {
    std::fill_n(text_.room_for(text_padding), text_padding, '\0');
    all = spanned_texts(nullptr, text_.view());
  }
  all.values = items_.data();
  all.validity = valid;
  return all;
}

void column_collector::clear() {
  rows_ = 0;
  items_.clear();
  text_.clear();
  validity_.clear();
}

}  // namespace twinfold::detail
