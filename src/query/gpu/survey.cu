// Reads a batch before anything is kept of it, so that one which the host must take leaves no
// trace.
#include "query/gpu/device_rows.hpp"
#include "query/gpu/kernels.cuh"

namespace twinfold::gpu {

using namespace detail;

namespace {

__device__ bool is_selected(const std::uint32_t* ids, std::size_t row) {
  return ids == nullptr || ids[row] != dropped_row;
}

/// Returns `batch_findings` flags, and sets `passes`.
__device__ std::uint32_t check_row(const column_batch& batch, std::size_t row,
                                   const placed_query& query, bool& passes) {
  passes = false;
  for (std::size_t i = 0; i < batch.column_count; ++i)
    if (batch.columns[i].has_wrong_code(row)) return batch_findings::has_fault;
  const condition* blamed = nullptr;
  const row_filter::verdict verdict = query.filter.judge(batch.columns, row, blamed);
  if (verdict != row_filter::verdict::passes)
    return verdict == row_filter::verdict::fails ? 0 : batch_findings::has_fault;

  const cell_rules& rules = query.encoder.rules;
  for (const key_column& key : query.encoder.keys) {
    const column_view& column = batch.columns[key.column];
    if (date_time date;
        key.part.is_date() && !rules.is_missing(column, row) && !rules.read(column, key, row, date))
      return batch_findings::has_fault;
    if (key.part.strips_punctuation && query.encoder.text_part(key.part, column.cell(row)).empty())
      return 0;
  }
  passes = true;
  for (const pick_aggregate& pick : query.picks) {
    candidate found;
    const pick_aggregate::outcome outcome =
        pick.find(batch.columns[pick.column], row, 0, rules, found);
    if (outcome == pick_aggregate::outcome::no_date) return batch_findings::has_fault;
    if (outcome == pick_aggregate::outcome::found && !pick.fits(found))
      return batch_findings::is_unusual;
  }
  return 0;
}

__global__ void check_and_filter(column_batch batch, placed_query query, std::uint32_t* ids,
                                 batch_findings* findings) {
  std::uint32_t flags = 0;
  word dropped = 0;
  for (std::size_t row = thread_index(); row < batch.rows; row += grid_size()) {
    bool passes = false;
    flags |= check_row(batch, row, query, passes);
    ids[row] = passes ? 0 : dropped_row;
    dropped += passes ? 0 : 1;
  }
  set_bits(&findings->flags, flags);
  if (dropped != 0) take_from(&findings->dropped_rows, dropped);
}

__global__ void find_key_range(column_view column, const std::uint32_t* ids, std::size_t rows,
                               std::size_t step, batch_findings* findings) {
  const word flip = column.stored == storage::unsigned_integers ? 0 : word{1} << 63;
  word flipped_least = 0;
  word greatest = 0;
  for (std::size_t row = thread_index() * step; row < rows; row += grid_size() * step) {
    if (!is_selected(ids, row)) continue;
    const word key = static_cast<word>(column.ordinal(row)) ^ flip;
    flipped_least = max(flipped_least, ~key);
    greatest = max(greatest, key);
  }
  for (unsigned distance = warp_size / 2; distance != 0; distance /= 2) {
    flipped_least = max(flipped_least, __shfl_xor_sync(~0U, flipped_least, distance));
    greatest = max(greatest, __shfl_xor_sync(~0U, greatest, distance));
  }
  if (threadIdx.x % warp_size != 0) return;
  raise_to(&findings->flipped_least_key, flipped_least);
  raise_to(&findings->greatest_key, greatest);
}

__device__ __noinline__ fixed_point number_at(const column_view& column, std::size_t row) {
  return column.is_null(row) ? missing_number() : column.number(row);
}

__global__ void find_number_form(const __grid_constant__ column_view column,
                                 const std::uint32_t* ids, std::size_t rows, std::size_t step,
                                 number_findings* found, batch_findings* findings) {
  number_findings own{};
  std::uint32_t flags = 0;
  for (std::size_t row = thread_index() * step; row < rows; row += grid_size() * step) {
    if (!is_selected(ids, row)) continue;
    fixed_point number = number_at(column, row);
    if (number.scale == fixed_point::missing) {
      own.has_absences = 1;
    } else if (number.scale >= infinite_scale) {
      flags |= number.scale > fixed_point::missing ? batch_findings::has_fault
                                                   : batch_findings::is_unusual;
    } else if (number.units() != 0) {
      const int magnitude =
          static_cast<int>(count_digits(magnitude_of(number.units()))) + number.scale;
      own.biased_magnitude = max(own.biased_magnitude, magnitude + number_findings::bias);
      // Most numbers are whole at the places that have been found already.
      if (int128 units = 0;
          number.scale < -own.most_places && !to_units(number, -own.most_places, units))
        own.most_places = max(own.most_places, -without_trailing_zeros(number).scale);
    }
  }
  set_bits(&findings->flags, flags);
  raise_to(&found->most_places, own.most_places);
  raise_to(&found->biased_magnitude, own.biased_magnitude);
  raise_to(&found->has_absences, own.has_absences);
}

__global__ void scale_numbers(const __grid_constant__ column_view column, const std::uint32_t* ids,
                              std::size_t rows, int scale, int128* units) {
  const std::size_t row = thread_index();
  if (row >= rows) return;
  int128 found = no_units;
  if (is_selected(ids, row))
    if (const fixed_point number = number_at(column, row); number.scale != fixed_point::missing)
      to_units(number, scale, found);
  units[row] = found;
}

/// Runs twice: to find each bucket's least hash, and then to keep a cell that has it.
__global__ void sample_cells(column_view column, const std::uint32_t* ids, std::size_t rows,
                             cell_rules rules, word* flipped_hashes,
                             device_sample::kept_cell* kept) {
  const std::size_t row = thread_index();
  if (row >= rows || !is_selected(ids, row) || rules.is_marker(column.cell(row))) return;
  const auto [bucket, hash, cell] = content_sample::ticket_of(column.cell(row));
  if (kept == nullptr) return raise_to(flipped_hashes + bucket, ~hash);
  // The size is written with a part of the hash, which tells a cell that is there already.
  const word stamp = hash << 8 | cell.size();
  if (flipped_hashes[bucket] != ~hash || __ldcg(&kept[bucket].size) == stamp ||
      atomicExch(for_atomics(&kept[bucket].size), stamp) == stamp)
    return;
  for (std::size_t i = 0; i < cell.size(); ++i) kept[bucket].text[i] = cell[i];
}

}  // namespace

void select_rows(const device_rows& rows, const placed_query& query) {
  run(check_and_filter, threads_to_stride(rows.count), rows.stream, rows.batch, query, rows.ids,
      rows.findings);
}

void survey_keys(const device_rows& rows, std::uint32_t column, std::size_t step) {
  run(find_key_range, threads_to_stride(divide_up(rows.count, step)), rows.stream,
      rows.columns[column], rows.ids, rows.count, step, rows.findings);
}

void survey_numbers(const device_rows& rows, std::uint32_t column, std::size_t step,
                    number_findings* found) {
  run(find_number_form, threads_to_stride(divide_up(rows.count, step)), rows.stream,
      rows.columns[column], rows.ids, rows.count, step, found, rows.findings);
}

void read_units(const device_rows& rows, std::uint32_t column, int scale, int128* units) {
  run(scale_numbers, rows.count, rows.stream, rows.columns[column], rows.ids, rows.count, scale,
      units);
}

device_sample::device_sample(cudaStream_t on) : stream_(on) {
  hashes_.zeroed(content_sample::buckets, on);
  cells_.zeroed(content_sample::buckets, on);
}

void device_sample::add(const device_rows& rows, std::uint32_t column,
                        const cell_rules& placed_rules) {
  for (kept_cell* kept : {static_cast<kept_cell*>(nullptr), cells_.data()})
    run(sample_cells, rows.count, stream_, rows.columns[column], rows.ids, rows.count, placed_rules,
        hashes_.data(), kept);
}

content_sample device_sample::download() const {
  std::vector<kept_cell> cells(content_sample::buckets);
  gpu::download(cells.data(), cells_.data(), cells.size() * sizeof(kept_cell), stream_);
  content_sample sample;
  for (const kept_cell& each : cells)
    if (const std::size_t size = each.size & 0xFF; size != 0) sample.offer(bytes(each.text, size));
  return sample;
}

}  // namespace twinfold::gpu
