#include "formats/arrow/table.hpp"

#include <algorithm>
#include <array>

#include "columns/cpu/readers.hpp"
#include "core/interruption.hpp"
#include "core/text.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

bool has_buffers_of(const column_type& type, const array& data) {
  if (type.stored == storage::other) return true;
  if (data.has_children) return false;
  if (type.stored == storage::nulls) return data.buffers.size() < 2;
  const std::size_t count = data.buffers.size();
  const bool is_right = type.stored == storage::viewed_text
                            ? count >= 3
                            : count == (type.stored == storage::offset_text ? 3 : 2);
  return is_right &&
         (data.length == 0 || data.buffers[1] != nullptr || (type.width == 0 && type.is_text()));
}

bitmap validity_of(const array& data) {
  return {data.null_count == 0 || data.buffers.empty() ? nullptr
                                                       : static_cast<const char*>(data.buffers[0])};
}

column_view view_of_values(const column_type& type, const array& data, bool is_on_host) {
  if (data.length == 0 || type.stored == storage::nulls) return {.stored = type.stored};
  column_view view = type.view_of(data.buffers[1]);
  view.validity = validity_of(data);
  view = view.from(data.offset);
  if (type.stored == storage::offset_text) {
    view.text = static_cast<const char*>(data.buffers[2]);
    view.text_end =
        view.text +
        (is_on_host ? load_signed(view.values + data.length * view.width, view.width) : 0);
  }
  if (type.stored == storage::viewed_text)
    view.buffers = reinterpret_cast<const char* const*>(&data.buffers[2]);
  return view;
}

array copy_values(const column_type& type, array data, gpu::array_place place) {
  const auto copies = std::make_shared<std::vector<std::unique_ptr<char[]>>>();
  const auto fetch = [&](std::size_t index, std::size_t size) {
    char* copy = copies->emplace_back(std::make_unique_for_overwrite<char[]>(size + 1)).get();
    if (size != 0) gpu::download_array(place, copy, data.buffers[index], size);
    data.buffers[index] = copy;
    return copy;
  };
  if (data.length == 0 || type.stored == storage::nulls) return data;
  const std::size_t end = data.offset + data.length;
  if (data.buffers[0] != nullptr) fetch(0, divide_up(end, 8));
  const bool has_offsets = type.stored == storage::offset_text;
  const char* values =
      fetch(1, type.stored == storage::bits ? divide_up(end, 8)
                                            : (end + (has_offsets ? 1 : 0)) * type.width);
  if (has_offsets) fetch(2, load_unsigned(values + end * type.width, type.width));
  if (const std::size_t last = data.buffers.size() - 1; type.stored == storage::viewed_text) {
    const char* sizes = fetch(last, (last - 2) * sizeof(word));
    for (std::size_t i = 2; i < last; ++i) fetch(i, load_as<word>(sizes + (i - 2) * sizeof(word)));
  }
  data.owner = copies;
  return data;
}

}  // namespace

std::size_t table::rows() const {
  std::size_t total = 0;
  for (const batch& each : batches) total += each.rows;
  return total;
}

input_error misfit(const std::string& name, const std::string& how) {
  return {{name},
          "a batch does not fit its schema: " + how,
          "Cast all batches to the schema of their stream."};
}

void check_fits(const field& described, const array& data, const std::string& name) {
  const bool fits = described.indices
                        ? data.dictionary && has_buffers_of(*described.indices, data) &&
                              has_buffers_of(described.values, *data.dictionary)
                        : !data.dictionary && has_buffers_of(described.values, data);
  if (!fits)
    throw misfit(name, "column " + quote_for_message(described.name) + " has another type there");
}

void check_codes(const column_view& column, std::size_t rows, const std::string& name) {
  std::array<std::int64_t, column_batch::most_rows> space;
  for (std::size_t first = 0; column.is_dictionary() && first < rows; first += space.size()) {
    const std::size_t count = std::min(space.size(), rows - first);
    const column_view part = column.from(first);
    const std::int64_t* codes =
        widen_integers(part.codes, part.code_width, false, count, space.data());
    // The top bit of a difference shows a code that is too large, with no branch.
    word outside = 0;
    for (std::size_t row = 0; row < count; ++row)
      outside |= static_cast<word>(codes[row]) |
                 (part.dictionary_size - 1 - static_cast<word>(codes[row]));
    for (std::size_t row = 0; outside >> 63 != 0 && row < count; ++row)
      if (part.code_validity[row] && static_cast<word>(codes[row]) >= part.dictionary_size)
        throw misfit(name, "an index is not in its dictionary");
  }
}

column_view view_of(const field& described, const array& data, bool is_on_host) {
  if (!described.indices || data.length == 0)
    return view_of_values(described.values, data, is_on_host);
  column_view view = view_of_values(described.values, *data.dictionary, is_on_host);
  view.codes = static_cast<const char*>(data.buffers[1]);
  view.code_width = described.indices->width;
  view.code_validity = validity_of(data);
  view.dictionary_size = data.dictionary->length;
  return view.from(data.offset);
}

array copy_to_host(const field& described, const array& data, gpu::array_place place) {
  array copy = copy_values(described.indices.value_or(described.values), data, place);
  if (described.indices)
    copy.dictionary =
        std::make_shared<const array>(copy_values(described.values, *data.dictionary, place));
  return copy;
}

table copy_to_host(table rows, CUstream_st* stream) {
  for (batch& each : rows.batches)
    if (const std::optional<int> device = std::exchange(each.gpu, std::nullopt))
      for (std::size_t i = 0; i < rows.fields.size(); ++i)
        each.columns[i] = copy_to_host(rows.fields[i], each.columns[i], {*device, stream});
  return rows;
}

table read_all(const batch_stream& stream, const std::string& name) {
  table all{stream.fields, {}};
  while (std::optional<batch> found = stream.next()) {
    if (found->columns.size() != all.fields.size())
      throw misfit(name, "it has another number of columns");
    for (std::size_t i = 0; i < all.fields.size(); ++i)
      check_fits(all.fields[i], found->columns[i], name);
    all.batches.push_back(std::move(*found));
    interruption_scope::poll();
  }
  return all;
}

}  // namespace twinfold::arrow
