#pragma once
#include <memory>

#include "formats/arrow/moments.hpp"
#include "formats/arrow/table.hpp"

namespace twinfold::arrow {

/// Turns one column's values into cells, as typed_source.hpp describes those. A float is the
/// shortest decimal that reads back as it, and NaN is missing.
class cell_printer {
 public:
  cell_printer(field column, detail::cell_form form, const zone_rules& zones = {});

  /// For up to `typed_batch::most_cells`.
  void write(const array& data, std::size_t first, std::size_t count,
             const detail::cell_target& into) const;

  /// Calls visit(cell) for each row. A vector can be read after each cell.
  void for_each(const array& data, auto&& visit) const {
    detail::byte_buffer text;
    std::array<detail::field_span, detail::typed_batch::most_cells> spans;
    for (std::size_t first = 0; first < data.length; first += spans.size()) {
      const std::size_t count = std::min(spans.size(), data.length - first);
      text.clear();
      write(data, first, count, {text, spans.data()});
      for (const auto [begin, end] : std::span(spans).first(count))
        visit(text.view().substr(begin, end - begin));
    }
  }

 private:
  field column_;
  detail::cell_form form_;
  std::shared_ptr<const zone_offsets> offsets_;
};

}  // namespace twinfold::arrow
