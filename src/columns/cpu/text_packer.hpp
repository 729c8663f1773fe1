#pragma once
#include <vector>

#include "columns/column.hpp"
#include "columns/normalised_key.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {

/// Copies texts from anywhere into one padded piece, which is the form that all readers take.
class text_packer {
 public:
  /// The view lasts until the next call. All the texts must be under 4 GiB.
  column_view pack(std::size_t rows, auto&& text_at) {
    spans_.resize(rows);
    text_.clear();
    for (std::size_t row = 0; row < rows; ++row) {
      const bytes text = text_at(row);
      const auto begin = static_cast<std::uint32_t>(text_.size());
      vector_writer{text_.extend(text.size())}(text);
      spans_[row] = {begin, static_cast<std::uint32_t>(text_.size())};
    }
    std::fill_n(text_.room_for(text_padding), text_padding, '\0');
    return spanned_texts(spans_.data(), text_.view());
  }

 private:
  std::vector<field_span> spans_;
  byte_buffer text_;
};

}  // namespace twinfold::detail
