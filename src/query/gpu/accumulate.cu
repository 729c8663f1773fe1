// Adds rows to their groups with atomics. Each block has a table of its own in shared memory: for
// few groups, a copy for each lane, so that no two meet; for many, a cache that the first ids to
// come claim, which a key with many rows nearly always is among. Shared atomics of 64 bits are
// slow, so a limb there is two halves with a carry. Where the states outgrow the L2 cache, one
// radix pass first brings the rows of neighbouring ids together.
#include <bit>

#include "query/gpu/device_rows.hpp"
#include "query/gpu/kernels.cuh"

namespace twinfold::gpu {

using namespace detail;

namespace {

constexpr unsigned adding_threads = 512;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr unsigned adding_blocks_per_processor = 2;  // It has room for only 1,024 threads.
#else
constexpr unsigned adding_blocks_per_processor = 3;
#endif
constexpr unsigned rows_per_step = 4;
constexpr std::size_t shared_table_bytes = 48 << 10;
constexpr std::size_t slots_for_one_step = 128;

/// Ids, or keys that a range makes ids of.
template <class Key>
struct id_column {
  const Key* keys;
  Key least;
  bool marks_dropped;
};

struct no_values {
  using stored = char;
  __device__ stored load(std::size_t /*row*/) const { return 0; }
  __device__ bool is_absent(stored /*value*/) const { return false; }
  __device__ int128 units_of(stored /*value*/, bool& /*fits*/) const { return 0; }
};

struct read_units_column {
  using stored = int128;
  const int128* values;

  __device__ stored load(std::size_t row) const { return values[row]; }
  __device__ bool is_absent(stored value) const { return value == no_units; }
  __device__ int128 units_of(stored value, bool& /*fits*/) const { return value; }
};

/// Integers; or doubles that are n / `power` for an n so small that no shorter decimal gives them.
template <class Stored>
struct stored_column {
  using stored = Stored;
  const Stored* values;
  word largest;      // Less than 2^63, and for doubles than 2^51.
  double power = 0;  // 0 for integers.
  double reciprocal = 0;

  __device__ stored load(std::size_t row) const { return __ldcs(values + row); }
  __device__ bool is_absent(stored /*value*/) const { return false; }
  __device__ std::int64_t units_of(stored value, bool& fits) const {
    auto units = static_cast<word>(value);
    if (sizeof(Stored) == sizeof(double) && power != 0) {
      // Adding this rounds to a whole number, which is then the low bits of the sum.
      constexpr double rounder = 0x1.8p52;
      const auto number = same_bits<double>(units);
      const double rounded = fma(number, power, rounder);
      // Markstein's last step of a division leaves only the right quotient as it is.
      fits &= fma(fma(-number, power, rounded - rounder), reciprocal, number) == number;
      units = same_bits<word>(rounded) - same_bits<word>(rounder);
    }
    fits &= units + largest <= 2 * largest;
    return static_cast<std::int64_t>(units);
  }
};

struct additions {
  std::size_t rows;
  std::uint32_t id_count;
  word* row_counts;  // Any of these three may be null.
  word* absences;
  word* limbs;
  std::uint32_t width;
  std::uint32_t* flags;
  bool is_partitioned = false;

  // The table in shared memory.
  std::uint32_t slots = 0;
  std::uint32_t copy_bits = 0;
  bool is_cache = false;
};

/// By slot, it has the count, the two halves of each limb, and for a cache one more than the id.
struct shared_table {
  std::uint32_t* const counts;
  const additions& to;

  __device__ std::uint32_t* low_halves(unsigned limb) const {
    return counts + (1 + 2 * limb) * to.slots;
  }
  __device__ std::uint32_t* owners() const { return low_halves(to.width); }
  __device__ std::uint32_t own_slot(std::uint32_t id) const {
    return id << to.copy_bits | (threadIdx.x & ((1U << to.copy_bits) - 1));
  }

  __device__ void clear() const {
    const unsigned size = (1 + 2 * to.width + (to.is_cache ? 1 : 0)) * to.slots;
    for (unsigned i = threadIdx.x; i < size; i += adding_threads) counts[i] = 0;
    __syncthreads();
  }

  __device__ void add(std::uint32_t slot, unsigned limb, word addend) const {
    std::uint32_t* const low = low_halves(limb) + slot;
    const word before = atomicAdd(low, static_cast<std::uint32_t>(addend));
    if (const auto carry = static_cast<std::uint32_t>((before + addend) >> 32))
      atomicAdd(low + to.slots, carry);
  }

  __device__ void add_to_groups() const {
    __syncthreads();
    const unsigned copies = 1U << to.copy_bits;
    for (unsigned index = threadIdx.x; index < to.slots >> to.copy_bits; index += adding_threads) {
      const std::size_t id = to.is_cache ? owners()[index] - 1 : index;
      for (unsigned part = to.row_counts != nullptr ? 0 : 1; part <= to.width; ++part) {
        const std::uint32_t* const low =
            (part == 0 ? counts : low_halves(part - 1)) + index * copies;
        word total = 0;
        for (unsigned i = 0; i < copies; ++i) {
          const unsigned copy = (i + index) & (copies - 1);  // Each lane starts in another bank.
          total += low[copy] + (part == 0 ? 0 : word{low[to.slots + copy]} << 32);
        }
        word* const sum = part == 0 ? to.row_counts + id : to.limbs + id * to.width + part - 1;
        if (total != 0) atomicAdd(for_atomics(sum), total);
      }
    }
  }
};

/// Calls add(table, id, value, fits) for each of the block's rows that is not dropped.
template <class Key, class Values>
__device__ void add_block(id_column<Key> ids, Values values, const additions& to, auto add) {
  extern __shared__ std::uint32_t shared_words[];
  const shared_table table{shared_words, to};
  table.clear();
  bool fits = true;
  const auto add_row = [&](Key key, typename Values::stored value) {
    if (key - ids.least < to.id_count)
      add(table, static_cast<std::uint32_t>(key - ids.least), value, fits);
    else
      fits &= ids.marks_dropped;
  };

  constexpr std::size_t tile = adding_threads * rows_per_step;
  std::size_t first = blockIdx.x * tile;
  for (; first + tile <= to.rows; first += gridDim.x * tile) {
    Key keys[rows_per_step];
    typename Values::stored loaded[rows_per_step];
#pragma unroll
    for (unsigned i = 0; i < rows_per_step; ++i) {
      keys[i] = __ldcs(ids.keys + first + i * adding_threads + threadIdx.x);
      loaded[i] = values.load(first + i * adding_threads + threadIdx.x);
    }
#pragma unroll
    for (unsigned i = 0; i < rows_per_step; ++i) add_row(keys[i], loaded[i]);
  }
  for (std::size_t row = first + threadIdx.x; row < to.rows; row += adding_threads)
    add_row(ids.keys[row], values.load(row));
  if (!fits) set_bits(to.flags, batch_findings::breaks_guess);
  table.add_to_groups();
}

template <class Fold, class Key, class Values>
__global__ __launch_bounds__(adding_threads, adding_blocks_per_processor) void add_rows(
    id_column<Key> ids, Values values, const __grid_constant__ additions to) {
  add_block(ids, values, to, [&](shared_table table, std::uint32_t id, auto value, bool& fits) {
    std::uint32_t slot = table.own_slot(id);
    bool is_shared = true;
    if (to.is_cache) {
      slot = id * 0x9E3779B1U >> __clz(to.slots - 1);
      std::uint32_t owner = static_cast<volatile std::uint32_t*>(table.owners())[slot];
      if (owner == 0) owner = atomicCAS(table.owners() + slot, 0, id + 1);
      is_shared = owner == 0 || owner == id + 1;
    }
    if (to.row_counts != nullptr)
      is_shared ? void(atomicAdd(table.counts + slot, 1))
                : void(atomicAdd(for_atomics(to.row_counts + id), 1));
    if (values.is_absent(value)) {
      // One atomic for all of a warp's rows that have the same id.
      if (to.absences == nullptr) return;
      const unsigned peers = __match_any_sync(__activemask(), id);
      if (threadIdx.x % warp_size + 1 == __ffs(peers))
        atomicAdd(for_atomics(to.absences + id), __popc(peers));
      return;
    }
    const auto units = values.units_of(value, fits);
    const bool is_negative = Fold::degree % 2 != 0 && units < 0;
    const auto folded = Fold::of(static_cast<int128>(magnitude_of(units)));
#pragma unroll
    for (unsigned limb = 0; limb < sizeof units / 4 * Fold::degree; ++limb) {
      const auto piece = static_cast<std::uint32_t>(folded.words[limb / 2] >> limb % 2 * 32);
      if (piece == 0 || limb >= to.width) continue;
      const word addend = is_negative ? 0 - word{piece} : piece;
      if (is_shared)
        table.add(slot, limb, addend);
      else
        atomicAdd(for_atomics(to.limbs + std::size_t{id} * to.width + limb), addend);
    }
  });
}

/// For sums of one limb and few groups. Only this few instructions keep up with the memory.
template <class Key, class Stored>
__global__ __launch_bounds__(adding_threads, adding_blocks_per_processor) void add_short_rows(
    id_column<Key> ids, stored_column<Stored> values, const __grid_constant__ additions to) {
  add_block(ids, values, to, [&](shared_table table, std::uint32_t id, Stored value, bool& fits) {
    const std::uint32_t slot = table.own_slot(id);
    atomicAdd(table.counts + slot, 1);
    table.add(slot, 0, static_cast<word>(values.units_of(value, fits)));
  });
}

template <class Fold, class Key, class Values>
void launch_additions(id_column<Key> ids, Values values, additions to, cudaStream_t on) {
  const std::size_t slot_bytes = sizeof(std::uint32_t) * (1 + 2 * to.width);
  const std::size_t copies =
      std::min(shared_table_bytes / slot_bytes / to.id_count, std::size_t{warp_size});
  to.is_cache = copies == 0;
  to.copy_bits = to.is_cache ? 0 : static_cast<std::uint32_t>(std::bit_width(copies) - 1);
  const std::size_t cached_slot_bytes = slot_bytes + sizeof(std::uint32_t);
  // A block should have many more rows than it has slots to clear and to add up. But blocks that
  // run for long drift apart, and their partitions then no longer fit the L2 cache together.
  const std::size_t cached_slots = to.is_partitioned
                                       ? slots_for_one_step
                                       : std::bit_floor(shared_table_bytes / cached_slot_bytes);
  to.slots = to.is_cache ? static_cast<std::uint32_t>(cached_slots) : to.id_count << to.copy_bits;
  const std::size_t blocks =
      to.is_partitioned
          ? divide_up(to.rows, adding_threads * rows_per_step)
          : std::min<std::size_t>(divide_up(to.rows, 8 * adding_threads * rows_per_step),
                                  adding_blocks_per_processor * multiprocessors());
  auto* kernel = add_rows<Fold, Key, Values>;
  if constexpr (Fold::degree == 1 && requires { values.largest; })
    if (to.width == 1 && !to.is_cache) kernel = add_short_rows<Key, typename Values::stored>;
  const std::size_t table_bytes = to.slots * (to.is_cache ? cached_slot_bytes : slot_bytes);
  kernel<<<static_cast<unsigned>(blocks), adding_threads, table_bytes, on>>>(ids, values, to);
  check(cudaGetLastError(), "group rows");
}

/// Returns false where that would not pay, or finds no room.
template <class Fold>
bool add_partitioned(id_column<std::uint32_t> ids, stored_column<std::int64_t> values, additions to,
                     cudaStream_t on) {
  constexpr std::size_t cached_bytes = 64 << 20;
  constexpr int radix_bits = 8;
  if (std::size_t{to.id_count} * (1 + to.width) * sizeof(word) <= cached_bytes ||
      to.rows < to.id_count / 4)
    return false;
  device_array<std::uint32_t> sorted_ids(on);
  device_array<word> sorted_values(on);
  try {
    const int end = static_cast<int>(std::bit_width(to.id_count - to.id_count / 4));
    sort_pairs(ids.keys, sorted_ids.reserve_exactly(to.rows),
               reinterpret_cast<const word*>(values.values), sorted_values.reserve_exactly(to.rows),
               to.rows, {end - radix_bits, end}, on);
  } catch (const out_of_memory&) {
    return false;
  }
  to.is_partitioned = true;
  ids.keys = sorted_ids.data();
  values.values = reinterpret_cast<const std::int64_t*>(sorted_values.data());
  launch_additions<Fold>(ids, values, to, on);
  return true;
}

template <class Fold, class Key>
void add_numbers(id_column<Key> ids, const number_source& numbers, const additions& to,
                 cudaStream_t on) {
  if (numbers.units != nullptr)
    return launch_additions<Fold>(ids, read_units_column{numbers.units}, to, on);
  const column_view& column = *numbers.stored;
  const bool is_float = column.stored == storage::floats;
  const word largest = numbers.form.limbs() == 1 ? 0xFFFF'FFFF
                       : is_float                ? word{1} << 50
                                                 : ~word{0} >> 1;
  if (column.width == sizeof(std::int32_t))
    return launch_additions<Fold>(
        ids,
        stored_column<std::int32_t>{reinterpret_cast<const std::int32_t*>(column.values), largest},
        to, on);
  stored_column<std::int64_t> values{reinterpret_cast<const std::int64_t*>(column.values), largest};
  if (is_float) {
    values.power = static_cast<double>(power_of_ten(-numbers.form.scale));
    values.reciprocal = 1 / values.power;
  }
  if constexpr (sizeof(Key) == sizeof(std::uint32_t))
    if (add_partitioned<Fold>(ids, values, to, on)) return;
  launch_additions<Fold>(ids, values, to, on);
}

template <class Key>
void add_all(id_column<Key> ids, const device_rows& rows, std::span<const number_source> by_column,
             device_groups& groups) {
  // The first pass counts the rows too, and each input's first its absences.
  additions to{rows.count,
               static_cast<std::uint32_t>(groups.id_count()),
               groups.row_counts(),
               nullptr,
               nullptr,
               0,
               &rows.findings->flags};
  for (const folded_input& input : groups.query().layout().numbers()) {
    const number_source& numbers = by_column[input.column];
    to.absences = groups.parts()[input.count].data;
    for (const any_fold& each : input.folds)
      std::visit(
          [&]<class Fold>(fold_place<Fold> place) {
            if constexpr (Fold::is_additive) {
              to.limbs = groups.parts()[place.offset].data;
              to.width = groups.parts()[place.offset].width;
              add_numbers<Fold>(ids, numbers, to, rows.stream);
              to.row_counts = to.absences = nullptr;
            }
          },
          each);
    to.width = 0;
    if (to.absences == nullptr || numbers.units == nullptr) continue;
    add_numbers<sum_fold>(ids, numbers, to, rows.stream);
    to.row_counts = nullptr;
  }
  if (to.row_counts != nullptr) launch_additions<sum_fold>(ids, no_values{}, to, rows.stream);
}

__global__ void append_to_log(const __grid_constant__ column_view column, const int128* units,
                              const std::uint32_t* ids, std::size_t rows, log_format format,
                              uint128* items, word* counter) {
  const std::size_t row = thread_index();
  if (row >= rows || ids[row] == dropped_row ||
      (units != nullptr ? units[row] == no_units : column.is_null(row)))
    return;
  items[take_from(counter, 1)] =
      format.pack(ids[row], units != nullptr ? units[row] : column.ordinal(row));
}

}  // namespace

bool number_source::can_read_stored(const column_view& column, number_form form) {
  if (column.is_dictionary() || column.may_have_nulls()) return false;
  if (column.stored == storage::signed_integers) return column.width >= sizeof(std::int32_t);
  constexpr int exact_digits = 15;
  return column.stored == storage::floats && column.width == sizeof(double) &&
         form.digits <= exact_digits && form.scale >= home_scale;
}

void accumulate(const device_rows& rows, std::span<const number_source> by_column,
                device_groups& groups) {
  if (rows.ids != nullptr)
    return add_all(id_column<std::uint32_t>{rows.ids, 0, true}, rows, by_column, groups);
  const column_view& keys = rows.columns[groups.query().keys()[0].column];
  const word least = groups.range->least;
  if (keys.width == sizeof(word))
    return add_all(id_column<word>{reinterpret_cast<const word*>(keys.values), least, false}, rows,
                   by_column, groups);
  add_all(id_column<std::uint32_t>{reinterpret_cast<const std::uint32_t*>(keys.values),
                                   static_cast<std::uint32_t>(least), false},
          rows, by_column, groups);
}

void log_values(const device_rows& rows, const column_view& column, const int128* units,
                device_log& log, word* counter) {
  fill_bytes(counter, 0, sizeof *counter, rows.stream);
  run(append_to_log, rows.count, rows.stream, column, units, rows.ids, rows.count, log.format,
      log.items.data() + log.size, counter);
  log.size += download(counter, rows.stream);
}

}  // namespace twinfold::gpu
