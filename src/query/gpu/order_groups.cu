// Each group gets the normalised key that the host would give it. Short keys are radix-sorted a
// word at a time from the last, by just the bits that differ. Long ones would take too many passes,
// and get the engine's merge sort.
#include <bit>

#include "engine/sort/gpu/sorts.hpp"
#include "query/entries.hpp"
#include "query/finish/result_order.hpp"
#include "query/gpu/device_result.hpp"
#include "query/gpu/kernels.cuh"
#include "query/gpu/placed_arrays.hpp"

namespace twinfold::gpu {

using namespace detail;

namespace {

constexpr std::size_t longest_radix_key = 128;

struct row_list {
  const word* words;
  const word* starts;
  std::size_t count;

  __device__ bytes key(std::size_t index) const { return group_key_of(words + starts[index], {}); }
};

__global__ void find_words(row_list rows, order_encoder encoder, word* has_words) {
  if (thread_index() >= rows.count) return;
  key_reader reader{rows.key(thread_index()).data()};
  for (std::size_t i = 0; i < encoder.keys.size(); ++i) {
    const bytes cell = reader.take(encoder.keys[i] != key_ordering::typed);
    if (encoder.keys[i] == key_ordering::by_numbers && __ldcg(has_words + i) == 0 &&
        !sorts_as_number(cell, encoder.markers()))
      has_words[i] = 1;
  }
}

/// With no `out`, it only counts.
struct optional_writer {
  char* out;
  std::size_t size = 0;

  __device__ void operator()(char byte) {
    if (out != nullptr) out[size] = byte;
    ++size;
  }
  __device__ void operator()(bytes piece) {
    for (const char byte : piece) (*this)(byte);
  }
  __device__ void operator()(word piece, unsigned count) {
    for (unsigned i = 0; i < count; ++i) (*this)(static_cast<char>(piece >> 8 * i));
  }
};

/// With no `keys`, it sets `starts` to their sizes.
__global__ void write_sort_keys(row_list rows, order_encoder encoder, word* starts, char* keys,
                                word* longest) {
  word most = 0;
  for (std::size_t i = thread_index(); i < rows.count; i += grid_size()) {
    const bytes key = rows.key(i);
    optional_writer write{keys != nullptr ? keys + starts[i] : nullptr};
    encoder.write(
        key,
        [key](std::size_t aggregate) {
          return cell_with_text{finished_row::cells_after(key)[aggregate], key.data()};
        },
        write);
    if (keys == nullptr) starts[i] = write.size;
    most = max(most, word{write.size});
  }
  raise_to(longest, most);
}

__global__ void count_up(std::uint32_t* indexes, std::size_t count) {
  if (thread_index() < count) indexes[thread_index()] = static_cast<std::uint32_t>(thread_index());
}

__device__ word word_of_key(const raw_column& keys, std::uint32_t index, std::size_t depth) {
  const bytes rest = keys[index].substr(depth);
  if (rest.empty()) return 0;
  return swap_bytes(load_word(rest.data())) &
         ~word{0} << 8 * (sizeof(word) - min(rest.size(), sizeof(word)));
}

__global__ void gather_words(raw_column keys, const std::uint32_t* indexes, std::size_t count,
                             std::size_t depth, word* words, word* differences) {
  const word first = word_of_key(keys, 0, depth);
  word different = 0;
  for (std::size_t i = thread_index(); i < count; i += grid_size())
    different |= first ^ (words[i] = word_of_key(keys, indexes[i], depth));
  set_bits<unsigned long long>(for_atomics(differences), different);
}

__global__ void look_up_ids(const std::uint32_t* ids, std::uint32_t* indexes, std::size_t count) {
  if (thread_index() < count) indexes[thread_index()] = ids[indexes[thread_index()]];
}

void radix_sort_keys(const raw_column& keys, std::size_t longest,
                     device_array<std::uint32_t>& indexes, std::size_t count, cudaStream_t on) {
  device_array<std::uint32_t> sorted(on);
  device_array<word> words(on);
  device_array<word> differences(on);
  sorted.reserve_exactly(count);
  words.reserve_exactly(2 * count);
  for (std::size_t depth = divide_up(longest, sizeof(word)); depth-- > 0;) {
    run(gather_words, threads_to_stride(count), on, keys, indexes.data(), count,
        depth * sizeof(word), words.data(), differences.zeroed(1, on));
    const word different = download(differences.data(), on);
    if (different == 0) continue;
    sort_pairs(words.data(), words.data() + count, indexes.data(), sorted.data(), count,
               {std::countr_zero(different), static_cast<int>(std::bit_width(different))}, on);
    std::swap(indexes, sorted);
  }
}

result_order order_for(const group_query& query, const row_list& rows, placed_arrays& place,
                       cudaStream_t on) {
  std::vector<std::int64_t> has_words(query.keys().size(), query.sorts_by_bytes() ? 1 : 0);
  if (query.sorts_by_bytes() || std::ranges::none_of(query.keys(), &key_column::is_text))
    return {query, has_words};
  device_array<word> found(on);
  run(find_words, rows.count, on, rows, place(result_order(query, has_words).by_keys()),
      found.zeroed(has_words.size(), on));
  download(has_words.data(), found.data(), has_words.size() * sizeof(word), on);
  return {query, has_words};
}

}  // namespace

void order_ids(const device_groups& groups, device_array<std::uint32_t>& ids, std::size_t count) {
  if (count <= 1) return;
  const cudaStream_t on = groups.stream();
  const group_query& query = groups.query();
  device_array<word> starts(on);
  device_array<char> keys(on);
  std::size_t longest = 0;
  {
    const device_entries entries =
        write_rows({groups, ids.data(), count}, !query.order().columns.empty());
    const row_list rows{entries.words.data(), entries.starts.data(), count};
    placed_arrays place(on);
    const order_encoder encoder = place(order_for(query, rows, place, on).as_asked());
    device_array<word> found(on);
    run(write_sort_keys, threads_to_stride(count), on, rows, encoder, starts.zeroed(count + 1, on),
        static_cast<char*>(nullptr), found.zeroed(1, on));
    exclusive_sum(starts.data(), count + 1, on);
    longest = download(found.data(), on);
    keys.zeroed(download(starts.data() + count, on) + 2 * sizeof(uint128), on);
    run(write_sort_keys, threads_to_stride(count), on, rows, encoder, starts.data(), keys.data(),
        found.data());
  }

  device_array<std::uint32_t> indexes(on);
  run(count_up, count, on, indexes.reserve_exactly(count), count);
  const raw_column column{any_width, keys.data(), reinterpret_cast<index_t*>(starts.data())};
  if (longest <= longest_radix_key)
    radix_sort_keys(column, longest, indexes, count, on);
  else
    sort_by_bytes(column, indexes, count, on);
  run(look_up_ids, count, on, ids.data(), indexes.data(), count);
  ids = std::move(indexes);
}

}  // namespace twinfold::gpu
