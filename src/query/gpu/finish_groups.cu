// A thread for each group finishes one aggregate, with the code that the host has for it.
#include "query/entries.hpp"
#include "query/gpu/device_result.hpp"
#include "query/gpu/kernels.cuh"
#include "query/gpu/placed_arrays.hpp"

namespace twinfold::gpu {

using namespace detail;

namespace {

struct group_keys {
  const word* heap;  // Null where there is a range.
  const word* starts;
  key_range range;

  explicit group_keys(const device_groups& groups)
      : heap(groups.range ? nullptr : groups.keys.heap()),
        starts(groups.keys.starts()),
        range(groups.range.value_or(key_range())) {}

  __device__ void write(std::uint32_t id, auto& out) const {
    heap != nullptr ? out(key_record{heap + starts[id]}.key()) : range.write_key(id, out);
  }
};

/// All that one aggregate is finished from.
struct cell_source {
  const state_part* parts;
  const word* row_counts;
  int scale = 0;
  const word* distinct_counts = nullptr;
  const uint128* logged = nullptr;
  std::size_t log_size = 0;
  log_format format = {};
  std::size_t float_width = 0;
  cell_rules rules = {};

  /// `store` is as for `pick_aggregate::cell_of`.
  template <finishes_from_state Aggregate>
  __device__ fixed_point finish(const Aggregate& aggregate, std::uint32_t id,
                                auto /*store*/) const {
    return aggregate.finish(device_state{parts, row_counts, id}, scale);
  }
  __device__ fixed_point finish(const distinct_aggregate& /*aggregate*/, std::uint32_t id,
                                auto /*store*/) const {
    return {distinct_counts[id], 0, 0};
  }
  __device__ fixed_point finish(const pick_aggregate& pick, std::uint32_t id, auto store) const {
    const word* held = parts[pick.offset].data + std::size_t{id} * pick.words();
    return pick.is_whole(held) ? pick.cell_of(pick.held_by(held), rules, store) : missing_number();
  }
  __device__ fixed_point finish(const quantile_aggregate& aggregate, std::uint32_t id,
                                auto /*store*/) const {
    const std::size_t first = first_logged(id);
    const std::size_t count = first_logged(id + 1) - first;
    if (count == 0) return missing_number();
    const auto [below, above, weight] = aggregate.fraction.among(count);
    return aggregate.fraction.between(logged_number(first + below), logged_number(first + above),
                                      weight);
  }

  __device__ std::size_t first_logged(std::uint32_t id) const {
    std::size_t first = 0;
    for (std::size_t end = log_size; first < end;) {
      const std::size_t middle = (first + end) / 2;
      format.id_of(logged[middle]) < id ? first = middle + 1 : end = middle;
    }
    return first;
  }
  __device__ __noinline__ fixed_point logged_number(std::size_t at) const {
    const int128 value = format.value_of(logged[at]);
    return float_width != 0
               ? column_view::float_of_ordinal(static_cast<std::int64_t>(value), float_width)
               : fixed_point_at(value, scale);
  }
};

/// Where cells go: into finished rows, into an array of numbers, or nowhere.
struct cell_target {
  static constexpr std::uint32_t needs_host = 1, has_nulls = 2, has_rounded_integers = 4;

  std::uint32_t* flags;
  word* rows = nullptr;
  const word* row_starts = nullptr;
  std::size_t index = 0;
  std::size_t text_offset = 0;  // From the first cell.
  word* numbers = nullptr;
  std::uint32_t* validity = nullptr;
};

/// All of a warp's threads call it.
__device__ void set_validity(std::uint32_t* validity, std::size_t count, bool is_valid,
                             std::uint32_t flags, std::uint32_t* all_flags) {
  const unsigned valid = __ballot_sync(~0U, is_valid);
  if (thread_index() >= count) return;
  if (validity != nullptr && threadIdx.x % warp_size == 0)
    validity[thread_index() / warp_size] = valid;
  if (flags != 0 || !is_valid) set_bits(all_flags, flags | (is_valid ? 0 : cell_target::has_nulls));
}

// With few registers, since only rare cells need many, and the others wait on chains of loads.
template <class Aggregate>
__global__ __launch_bounds__(block_size,
                             4) void finish_cells(Aggregate aggregate,
                                                  const __grid_constant__ cell_source source,
                                                  const std::uint32_t* ids, std::size_t count,
                                                  cell_target to) {
  fixed_point cell;
  std::uint32_t flags = 0;
  if (const std::size_t i = thread_index(); i < count) {
    const bytes key = to.rows != nullptr ? group_key_of(to.rows + to.row_starts[i], {}) : bytes();
    auto* const cells = const_cast<fixed_point*>(finished_row::cells_after(key));
    cell = source.finish(aggregate, ids[i], [&](bytes text) {
      if (to.rows == nullptr) return text_cell(0, 0);
      char* const place = reinterpret_cast<char*>(cells) + to.text_offset;
      byte_writer{place}(text);
      return text_cell(static_cast<std::size_t>(place - key.data()), text.size());
    });
    if (cell.scale == result_scale::unfinished) flags = cell_target::needs_host;
    if (to.rows != nullptr) cells[to.index] = cell;
    if (to.numbers != nullptr && Aggregate::role == column_role::count) {
      to.numbers[i] = cell.low;
    } else if (to.numbers != nullptr) {
      if (abs(cell.scale) <= widest_scale || cell.scale == result_scale::binary ||
          cell.scale == fixed_point::missing) {
        const double value = usual_double_of(cell);
        to.numbers[i] = same_bits<word>(value);
        if (rounds_integer(cell, value)) flags = cell_target::has_rounded_integers;
      } else {
        flags = cell_target::needs_host;
      }
    }
  }
  set_validity(to.validity, count, cell.scale != fixed_point::missing, flags, to.flags);
}

__global__ void measure_rows(group_keys keys, const std::uint32_t* ids, std::size_t count,
                             std::size_t cell_bytes, word* sizes, word* longest) {
  word most = 0;
  for (std::size_t i = thread_index(); i < count; i += grid_size()) {
    byte_counter key;
    keys.write(ids[i], key);
    sizes[i] = entry_format{}.words_for(finished_row::size_before_texts(key.size, 0) + cell_bytes);
    most = max(most, sizes[i]);
  }
  raise_to(longest, most);
}

__global__ void start_rows(group_keys keys, const std::uint32_t* ids, std::size_t count,
                           std::size_t cell_bytes, const word* starts, word* rows) {
  if (thread_index() >= count) return;
  word* const entry = rows + starts[thread_index()];
  const std::uint32_t id = ids[thread_index()];
  byte_counter key;
  keys.write(id, key);
  *entry = entry_format::header(finished_row::size_before_texts(key.size, 0) + cell_bytes,
                                entry_tag::row | static_cast<std::uint32_t>(key.size));
  if (byte_writer write{reinterpret_cast<char*>(entry + 1)}; keys.heap == nullptr)
    return keys.write(id, write);
  const key_record record{keys.heap + keys.starts[id]};
  for (std::size_t i = 1; i < record.words(); ++i) entry[i] = record.start[i];
}

/// For a query whose keys are all integers or floats. A null float is written as a NaN.
__global__ void decode_keys(group_keys keys, const std::uint32_t* ids, std::size_t count,
                            std::size_t index, std::size_t width, bool is_float, char* values,
                            std::uint32_t* validity, std::uint32_t* flags) {
  bool is_valid = true;
  if (const std::size_t i = thread_index(); i < count) {
    word value = keys.range.least + ids[i];
    if (keys.heap != nullptr) {
      key_reader reader{key_record{keys.heap + keys.starts[ids[i]]}.key().data()};
      for (std::size_t skipped = 0; skipped < index; ++skipped) reader.take_integer();
      is_valid = !reader.is_null(false);
      value = read_integer(reader.next);
    }
    if (is_float)
      value = is_valid ? static_cast<word>(
                             column_view::flip_sign_form(static_cast<std::int64_t>(value), width))
                       : ~word{0};
    if (width == 8)
      reinterpret_cast<word*>(values)[i] = value;
    else if (width == 4)
      reinterpret_cast<std::uint32_t*>(values)[i] = static_cast<std::uint32_t>(value);
    else
      byte_writer{values + i * width}(value, static_cast<unsigned>(width));
  }
  set_validity(validity, count, is_valid, 0, flags);
}

/// Launches the kernels of a query's aggregates.
class cell_finisher {
 public:
  explicit cell_finisher(const group_list& listed)
      : listed_(listed),
        groups_(listed.groups),
        place_(groups_.stream()),
        parts_(groups_.stream()) {
    parts_.assign(groups_.parts(), groups_.stream());
  }

  void finish(const any_aggregate& aggregate, const cell_target& to) {
    std::visit(
        [&]<class Aggregate>(const Aggregate& chosen) {
          if constexpr (requires { Aggregate::is_for_host; })
            throw std::logic_error("the GPU was to finish an aggregate that is the host's");
          else
            run(finish_cells<Aggregate>, listed_.count, groups_.stream(), chosen,
                source_for(chosen), listed_.ids, listed_.count, to);
        },
        aggregate);
  }

 private:
  template <class Aggregate>
  cell_source source_for(const Aggregate& aggregate) {
    const state_layout& layout = groups_.query().layout();
    cell_source source{parts_.data(), groups_.row_counts()};
    if constexpr (requires { aggregate.input(); })
      source.scale = groups_.form_of(layout.numbers()[aggregate.input().index].column).scale;
    if constexpr (std::is_same_v<Aggregate, pick_aggregate>)
      source.rules = place_(groups_.query().rules());
    if constexpr (requires { aggregate.collected; }) {
      const device_log& log = groups_.logs[aggregate.collected];
      source = {nullptr,          nullptr,
                log.scale,        groups_.distinct[aggregate.collected].counts.data(),
                log.items.data(), log.size,
                log.format,       layout.collected()[aggregate.collected].float_width};
    }
    return source;
  }

  const group_list& listed_;
  const device_groups& groups_;
  placed_arrays place_;
  device_array<state_part> parts_;
};

bool can_be_array(const output_column& column, const arrow::result_column& made) {
  const column_type& type = made.made.values;
  if (!column.is_key()) return column.is_number && type.stored != storage::decimals;
  return !made.made.indices && !made.is_converted &&
         (type.stored == storage::signed_integers || type.stored == storage::unsigned_integers ||
          type.stored == storage::floats);
}

}  // namespace

device_entries write_rows(const group_list& listed, bool with_cells) {
  const auto& [groups, ids, count] = listed;
  const cudaStream_t on = groups.stream();
  const std::span<const any_aggregate> aggregates =
      std::span(groups.query().aggregates())
          .first(with_cells ? groups.query().aggregates().size() : 0);
  std::vector<std::size_t> text_offsets;
  std::size_t cell_bytes = aggregates.size() * sizeof(fixed_point);
  for (const any_aggregate& each : aggregates) {
    text_offsets.push_back(cell_bytes);
    if (const auto* pick = std::get_if<pick_aggregate>(&each)) cell_bytes += pick->capacity();
  }

  device_entries made{device_array<word>(on), device_array<word>(on)};
  device_array<word> found(on);
  word* const starts = made.starts.zeroed(count + 1, on);
  run(measure_rows, threads_to_stride(count), on, group_keys(groups), ids, count, cell_bytes,
      starts, found.zeroed(1, on));
  exclusive_sum(starts, count + 1, on);
  made.longest = download(found.data(), on);
  constexpr std::size_t padding = 4;
  word* const rows = made.words.zeroed(download(starts + count, on) + padding, on);
  run(start_rows, count, on, group_keys(groups), ids, count, cell_bytes, starts, rows);
  cell_finisher cells(listed);
  for (std::size_t i = 0; i < aggregates.size(); ++i)
    cells.finish(aggregates[i], {reinterpret_cast<std::uint32_t*>(found.data()), rows, starts, i,
                                 text_offsets[i]});
  return made;
}

bool has_unfinished(const group_list& listed) {
  const group_query& query = listed.groups.query();
  const auto is_doubtful = [&](const any_aggregate& aggregate) {
    constexpr int digits_of_row_count = 10;
    const auto* sum = std::get_if<sum_aggregate>(&aggregate);
    if (sum == nullptr) return std::holds_alternative<quantile_aggregate>(aggregate);
    return listed.groups.form_of(query.layout().numbers()[sum->input().index].column).digits +
               digits_of_row_count >
           wide_digits;
  };
  if (std::ranges::none_of(query.aggregates(), is_doubtful)) return false;
  device_array<std::uint32_t> flags(listed.groups.stream());
  flags.zeroed(1, listed.groups.stream());
  cell_finisher cells(listed);
  for (const any_aggregate& each : query.aggregates())
    if (is_doubtful(each)) cells.finish(each, {flags.data()});
  return (download(flags.data(), listed.groups.stream()) & cell_target::needs_host) != 0;
}

std::optional<converted_result> write_arrays(const group_list& listed,
                                             const std::vector<arrow::result_column>& columns) {
  const auto& [groups, ids, count] = listed;
  const group_query& query = groups.query();
  if (query.round() || !std::ranges::equal(query.columns(), columns, can_be_array))
    return std::nullopt;
  const cudaStream_t on = groups.stream();
  device_array<std::uint32_t> flags(on);
  flags.zeroed(columns.size(), on);
  cell_finisher cells(listed);
  std::vector<device_array<word>> arrays;  // Each has a column's values, and then its validity.
  const auto value_words = [&, count = count](std::size_t i) {
    return divide_up(count * columns[i].made.values.width, sizeof(word));
  };
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const column_type& type = columns[i].made.values;
    word* const values =
        arrays.emplace_back(on).reserve_exactly(value_words(i) + divide_up(count, 64));
    auto* const validity = reinterpret_cast<std::uint32_t*>(values + value_words(i));
    if (i < query.keys().size())
      run(decode_keys, count, on, group_keys(groups), ids, count, i, type.width,
          type.stored == storage::floats, reinterpret_cast<char*>(values), validity,
          flags.data() + i);
    else
      cells.finish(query.aggregates()[i - query.keys().size()],
                   {.flags = flags.data() + i, .numbers = values, .validity = validity});
  }
  std::vector<std::uint32_t> found(columns.size());
  download(found.data(), flags.data(), found.size() * sizeof found[0], on);

  converted_result made{{}, {{}, {{count, {}, current_device()}}}};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if ((found[i] & cell_target::needs_host) != 0) return std::nullopt;
    if ((found[i] & cell_target::has_rounded_integers) != 0 && columns[i].has_exact_input)
      made.rounded_columns.push_back(columns[i].made.name);
    const bool has_nulls = (found[i] & cell_target::has_nulls) != 0;
    const std::shared_ptr<word> values = std::move(arrays[i]).share();
    made.rows.fields.push_back(columns[i].made);
    made.rows.batches[0].columns.push_back(
        {.length = count,
         .null_count = has_nulls ? -1 : 0,
         .buffers = {has_nulls ? values.get() + value_words(i) : nullptr, values.get()},
         .owner = values});
  }
  return made;
}

}  // namespace twinfold::gpu
