#include "query/cpu/routed_rows.hpp"

#include <algorithm>
#include <cstring>

#include "columns/casts.hpp"
#include "engine/entries.hpp"

namespace twinfold::cpu {

using namespace detail;

void routed_rows::append(const flat_column& from, row_list rows, column& to) {
  const column_view& values = from.values;
  to.stored = values.stored;
  to.scale = values.scale;
  to.width = values.width;
  char* const added = to.values.extend(rows.size() * to.width);
  gather_items(values.values, to.width, to.width, rows, added);
  bytes_ += rows.size() * to.width;
  // For the next rows, since these lines may last have been in another core's cache.
  for (std::size_t at = 0; at < rows.size() * to.width; at += 64)
    prefetch_line(reinterpret_cast<const word*>(to.values.end() + 64 + at));

  if (values.may_have_nulls() || !to.validity.empty()) {
    to.validity.resize(divide_up(rows_ + rows.size(), 64), ~word{0});
    for (std::size_t i = 0, at = rows_; i < rows.size(); ++i, ++at)
      to.validity[at / 64] ^= word{!values.validity[rows[i]]} << at % 64;
  }
  if (from.long_texts == nullptr) return;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    char* const view = added + i * to.width;
    if (copy_object<std::uint32_t>(view) <= column_view::longest_in_view) continue;
    const twinfold::bytes text = from.long_texts->cell(rows[i]);
    const word buffer_and_offset = word{to.long_texts.size()} << 32;
    std::memcpy(view + 8, &buffer_and_offset, sizeof buffer_and_offset);
    std::ranges::copy(text, to.long_texts.extend(text.size()));
    bytes_ += text.size();
  }
}

void routed_rows::append(std::span<const flat_column> columns, row_list rows) {
  columns_.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i)
    if (columns[i].values.stored != storage::nulls) append(columns[i], rows, columns_[i]);
  rows_ += rows.size();
}

void routed_rows::clear() {
  for (column& each : columns_) {
    each.values.clear();
    each.validity.clear();
    each.long_texts.clear();
  }
  rows_ = bytes_ = 0;
}

void routed_rows::view(std::vector<column_view>& columns) {
  columns.clear();
  for (column& each : columns_) {
    each.first_buffer = each.long_texts.data();
    const word* const validity = each.validity.empty() ? nullptr : each.validity.data();
    columns.push_back({.stored = each.stored,
                       .scale = each.scale,
                       .width = each.width,
                       .values = each.values.data(),
                       .validity = {reinterpret_cast<const char*>(validity)},
                       .buffers = &each.first_buffer});
  }
}

}  // namespace twinfold::cpu
