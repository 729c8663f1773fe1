// From the bytes of a page to its values, as their physical type has them.
#pragma once
#include <memory>

#include "columns/column.hpp"
#include "formats/parquet/metadata.hpp"

namespace twinfold::parquet {

/// Values that are not null, in turn. Byte arrays come as spanned text, and all else at a fixed
/// width, at which a flag takes a byte. All calls throw `fault`.
class value_decoder {
 public:
  virtual ~value_decoder() = default;

  /// It lasts until the next call, and no longer than the page.
  virtual detail::column_view read(std::size_t count) = 0;
  virtual void skip(std::size_t count);
};

struct physical_form {
  physical_type type;
  std::size_t width;  ///< 0 for byte arrays.
};

/// `page` must be padded. No call of `read` makes over `most_text` bytes of text.
std::unique_ptr<value_decoder> make_decoder(encoding of_values, physical_form form,
                                            std::string_view page, std::size_t most_text);

}  // namespace twinfold::parquet
