#include "query/cpu/key_batch.hpp"

#include <algorithm>

#include "columns/cpu/readers.hpp"
#include "query/cpu/first_fault.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

/// Calls loop(write_cell) for each key column, with a function that knows the usual kinds.
TWINFOLD_DETAIL_INLINE void for_each_key(const key_encoder& encoder, const column_batch& batch,
                                         auto&& loop) {
  for (const key_column& key : encoder.keys) {
    const column_view& column = batch.columns[key.column];
    const bool is_usual = key.part.is_whole() && !column.may_have_nulls();
    if (is_usual && key.is_text) {
      with_cells(column, [&](auto cell_at) {
        loop([cell_at](std::size_t row, auto& write) {
          const bytes cell = cell_at(row);
          text_header::write(cell.size(), write);
          write(cell);
        });
      });
    } else if (is_usual && column.stored == storage::signed_integers && !column.is_dictionary()) {
      loop([values = column.values, width = column.width](std::size_t row, auto& write) {
        key_encoder::write_ordinal(load_signed(values + row * width, width),
                                   storage::signed_integers, write);
      });
    } else {
      loop([&](std::size_t row, auto& write) {
        if (!encoder.write_cell(key, column, row, write)) throw batch_has_fault{};
      });
    }
  }
}

}  // namespace

void measure_keys(const key_encoder& encoder, const column_batch& batch, row_list rows,
                  std::size_t* sizes) {
  std::fill_n(sizes, rows.size(), 0);
  for_each_key(encoder, batch, [=](auto write_cell) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      byte_counter counter;
      write_cell(rows[i], counter);
      sizes[i] += counter.size;
    }
  });
}

void write_keys(const key_encoder& encoder, const column_batch& batch, row_list rows,
                char** cursors) {
  for_each_key(encoder, batch, [=](auto write_cell) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      vector_writer write{cursors[i]};
      write_cell(rows[i], write);
      cursors[i] = write.out;
    }
  });
}

}  // namespace twinfold::cpu
