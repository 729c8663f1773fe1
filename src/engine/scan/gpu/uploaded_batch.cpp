#include "engine/scan/gpu/uploaded_batch.hpp"

namespace twinfold::gpu {

using namespace detail;

template <class T>
const T* uploaded_batch::copy(const T* items, std::size_t count) {
  char* on_device = memory_.emplace_back(stream_).zeroed(count * sizeof(T) + text_padding, stream_);
  if (count != 0) upload(on_device, items, count * sizeof(T), stream_);
  return reinterpret_cast<const T*>(on_device);
}

bitmap uploaded_batch::copy(bitmap bits, std::size_t count) {
  if (bits.bits == nullptr) return bits;
  return {copy(bits.bits + bits.offset / 8, divide_up(bits.offset % 8 + count, 8)),
          bits.offset % 8};
}

record_batch uploaded_batch::copy(record_batch records) {
  records.text = copy(records.text, records.text_size);
  records.fields = copy(records.fields, std::size_t{records.count} * records.width);
  records.numbers = copy(records.numbers, std::size_t{records.count} * records.number_count);
  records.origins.anchors = copy(records.origins.anchors, records.origins.anchor_count);
  records.origins.before_rows = copy(records.origins.before_rows, records.count);
  return records;
}

column_view uploaded_batch::copy(column_view column, std::size_t rows) {
  if (column.is_dictionary() && column.dictionary_size - 1 < rows) {
    column_view coded = copy(column.dictionary(), column.dictionary_size);
    coded.codes = copy(column.codes, rows * column.code_width);
    coded.code_width = column.code_width;
    coded.code_validity = copy(column.code_validity, rows);
    coded.dictionary_size = column.dictionary_size;
    return coded;
  }
  column_caster caster;
  column = caster.flatten(column, rows);
  column.validity = copy(column.validity, rows);
  if (column.stored == storage::bits) {
    const bitmap bits = copy(bitmap{column.values, column.first_bit}, rows);
    column.values = bits.bits;
    column.first_bit = bits.offset;
  } else if (column.stored == storage::offset_text) {
    // The offsets stay as they are, so the text's start moves back by the first.
    const std::int64_t begin = load_signed(column.values, column.width);
    const std::int64_t end = load_signed(column.values + rows * column.width, column.width);
    column.text = copy(column.text + begin, static_cast<std::size_t>(end - begin)) - begin;
    column.values = copy(column.values, (rows + 1) * column.width);
  } else {
    if (column.stored == storage::spanned_text)
      column.text = copy(column.text, static_cast<std::size_t>(column.text_end - column.text));
    column.values = copy(column.values, rows * column.width);
  }
  return column;
}

column_batch uploaded_batch::copy(column_batch batch) {
  for (std::size_t i = 0; i < batch.column_count; ++i)
    views_.push_back(copy(batch.columns[i], batch.rows));
  batch.columns = views_.data();
  return batch;
}

}  // namespace twinfold::gpu
