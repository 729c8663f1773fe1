#include "query/gpu/device_rows.hpp"
#include "query/gpu/key_dictionary.cuh"

namespace twinfold::gpu {

using namespace detail;

namespace {

/// For the group keys, and with `values` for their pairs with that column's cells.
struct encoded_keys {
  key_encoder encoder;
  const column_view* columns;
  std::uint32_t* ids;
  key_column values = {};
  word* distinct_counts = nullptr;

  __device__ bool wants(std::size_t row) const {
    if (ids[row] == dropped_row) return false;
    if (distinct_counts == nullptr) return true;
    const column_view& column = columns[values.column];
    return !column.is_null(row) && !(encoder.rules.is_text_source && column.cell(row).empty());
  }
  __device__ void write(std::size_t row, auto& out) const {
    const std::size_t keys = encoder.keys.size();
    for (std::size_t i = 0; i < keys + (distinct_counts != nullptr ? 1 : 0); ++i) {
      const key_column key = i < keys ? encoder.keys[i] : values;
      encoder.write_cell(key, columns[key.column], row, out);
    }
  }
  __device__ void found(std::size_t row, std::uint32_t id, bool is_first) const {
    if (distinct_counts == nullptr)
      ids[row] = id;
    else if (is_first)
      atomicAdd(for_atomics(distinct_counts + ids[row]), 1);
  }
};

/// The same keys where all are whole cells of scanned text. These need a third of the registers,
/// and so three times as many rows can wait for memory at once.
struct scanned_keys {
  side_data<key_column> keys;
  const column_view* columns;
  std::uint32_t* ids;

  static bool suit(const device_rows& rows, const std::vector<key_column>& keys) {
    return std::ranges::all_of(keys, [&](const key_column& key) {
      const column_view& column = rows.columns[key.column];
      return key.part.is_whole() && column.stored == storage::spanned_text &&
             !column.is_dictionary() && !column.may_have_nulls();
    });
  }

  __device__ bool wants(std::size_t row) const { return ids[row] != dropped_row; }
  __device__ void write(std::size_t row, auto& out) const {
    for (const key_column& key : keys) {
      const column_view& column = columns[key.column];
      const auto [begin, end] = load_as<field_span>(column.values + row * column.width);
      text_header::write(end - begin, out);
      out(padded_text{{column.text + begin, end - begin}});
    }
  }
  __device__ void found(std::size_t row, std::uint32_t id, bool /*is_first*/) const {
    ids[row] = id;
  }
};

__global__ void find_ids_in_range(column_view column, key_range range, std::uint32_t* ids,
                                  std::size_t rows, batch_findings* findings) {
  const std::size_t row = thread_index();
  if (row >= rows || ids[row] == dropped_row) return;
  const word id = static_cast<word>(column.ordinal(row)) - range.least;
  if (id >= range.size) set_bits(&findings->flags, batch_findings::breaks_guess);
  ids[row] = id < range.size ? static_cast<std::uint32_t>(id) : 0;
}

}  // namespace

void find_ids(const device_rows& rows, const placed_query& query, device_groups& groups) {
  const std::vector<key_column>& keys = groups.query().keys();
  if (!groups.range && scanned_keys::suit(rows, keys))
    groups.keys.insert(scanned_keys{query.encoder.keys, rows.batch.columns, rows.ids}, rows.count);
  else if (!groups.range)
    groups.keys.insert(encoded_keys{query.encoder, rows.batch.columns, rows.ids}, rows.count);
  else if (!keys.empty())
    run(find_ids_in_range, rows.count, rows.stream, rows.columns[keys[0].column], *groups.range,
        rows.ids, rows.count, rows.findings);
}

void add_distinct(const device_rows& rows, const placed_query& query, const key_column& values,
                  distinct_pairs& into) {
  if (into.counts.data() != nullptr)
    into.pairs.insert(
        encoded_keys{query.encoder, rows.batch.columns, rows.ids, values, into.counts.data()},
        rows.count);
}

}  // namespace twinfold::gpu
