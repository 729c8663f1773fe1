#include "query/cpu/row_router.hpp"

#include <algorithm>
#include <cstring>

#include "columns/cpu/readers.hpp"
#include "columns/hashes.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t view_size = 16;
constexpr std::size_t most_text_per_batch = 256 << 10;

/// The rows are about to be read in no order, and the next batch of a frame follows them.
void prefetch_next_batch(const column_view& column, std::size_t rows) {
  for (std::size_t at = rows * column.width; at < 2 * rows * column.width; at += 64)
    __builtin_prefetch(column.values + at, 0, 2);
}

}  // namespace

bool row_router::suits(const group_query& query) {
  return !query.keys().empty() && query.layout().picks().empty() &&
         std::ranges::all_of(query.keys(),
                             [](const key_column& key) { return key.part.is_whole(); });
}

row_router::row_router(const group_query& query, std::size_t partitions, word seed)
    : flat_(query.column_count()),
      scales_(flat_.size()),
      has_one_key_(query.keys().size() == 1),
      seed_(seed),
      routed_(partitions * stride),
      counts_(partitions) {
  const auto use = [&](std::uint32_t index) -> used_column& {
    const auto found = std::ranges::find(used_, index, &used_column::index);
    return found != used_.end() ? *found : used_.emplace_back(used_column{index});
  };
  for (const key_column& key : query.keys()) use(key.column).is_key = true;
  for (const folded_input& input : query.layout().numbers()) use(input.column).is_number = true;
  for (const collected_input& input : query.layout().collected())
    use(input.values.column).is_number |= input.is_numbers;
}

void row_router::mark_nulls(used_column& column, std::size_t rows, row_list nulls) {
  if (nulls.empty()) return;
  column.validity.assign(divide_up(rows, 64), ~word{0});
  for (const std::uint32_t row : nulls) column.validity[row / 64] ^= word{1} << row % 64;
  flat_[column.index].values.validity = {reinterpret_cast<const char*>(column.validity.data())};
}

bool row_router::read_numbers(used_column& column, std::size_t rows) {
  const decimal_column numbers =
      numbers_.read(column.source, rows, static_cast<unsigned>(-scales_[column.index]));
  if (numbers.own_places != nullptr || !numbers.others.empty()) return false;
  column.values.resize(rows);
  std::memcpy(column.values.data(), numbers.units, rows * sizeof(word));
  flat_[column.index] = {{.stored = storage::decimals,
                          .scale = -static_cast<std::int32_t>(numbers.places),
                          .width = sizeof(word),
                          .values = reinterpret_cast<const char*>(column.values.data())}};
  mark_nulls(column, rows, numbers.missing);
  return true;
}

bool row_router::make_views(used_column& column, std::size_t rows) {
  const column_view& source = column.source;
  flat_column& flat = flat_[column.index];
  flat = {{.stored = storage::viewed_text, .width = view_size, .values = source.values}};
  std::size_t long_bytes = 0;
  if (source.stored == storage::viewed_text && !source.may_have_nulls()) {
    prefetch_next_batch(source, rows);
    for (std::size_t row = 0; row < rows; ++row) {
      const auto size = copy_object<std::uint32_t>(source.values + row * view_size);
      long_bytes += size > column_view::longest_in_view ? size : 0;
    }
  } else {
    column.values.assign(rows * view_size / sizeof(word), 0);
    char* const views = reinterpret_cast<char*>(column.values.data());
    with_cells(source, [&](auto cell_at) {
      for (std::size_t row = 0; row < rows; ++row) {
        const bytes cell = cell_at(row);
        const auto size = static_cast<std::uint32_t>(cell.size());
        std::memcpy(views + row * view_size, &size, sizeof size);
        if (cell.size() <= column_view::longest_in_view)
          vector_writer{views + row * view_size + sizeof size}(cell);
        else
          long_bytes += cell.size();
      }
    });
    flat.values.values = views;
    mark_nulls(column, rows, {nulls_.data(), list_nulls(source, rows, nulls_.data())});
  }
  if (long_bytes != 0) flat.long_texts = &source;
  return long_bytes <= most_text_per_batch;
}

void row_router::hash_keys(const used_column& column, std::size_t rows) {
  const flat_column& flat = flat_[column.index];
  word* const hashes = hashes_.data();
  const word seed = seed_;
  if (flat.values.width <= sizeof(word)) {
    // Neighbours stay together, so that a cache line of an array by key belongs to one partition.
    const int ignored_bits = has_one_key_ ? 4 : 0;
    const std::int64_t* const ordinals = read_ordinals(flat.values, rows, ordinals_.data());
    for (std::size_t row = 0; row < rows; ++row)
      hashes[row] = hash_word(static_cast<word>(ordinals[row] >> ignored_bits), hashes[row]);
    return;
  }
  const char* value = flat.values.values;
  for (std::size_t row = 0, width = flat.values.width; row < rows; ++row, value += width) {
    const bool is_long = flat.long_texts != nullptr &&
                         copy_object<std::uint32_t>(value) > column_view::longest_in_view;
    hashes[row] = is_long ? hash_text(flat.long_texts->cell(row), hashes[row])
                          : hash_pair(copy_object<word>(value) ^ hashes[row],
                                      copy_object<word>(value + sizeof(word)), ~seed);
  }
}

bool row_router::route(const column_batch& batch, row_list rows) {
  const std::size_t count = rows.size();
  std::fill_n(hashes_.begin(), count, seed_);
  for (used_column& column : used_) {
    const column_view& whole = batch.columns[column.index];
    column.source = column.looked_up.look_up(
        count == batch.rows ? whole : column.taken.take(whole, rows), count);
    const column_view& source = column.source;
    if (is_text(source.stored) || source.stored == storage::exact_numbers) {
      if (!(column.is_number ? read_numbers(column, count) : make_views(column, count)))
        return false;
    } else {
      if (source.width == 0) return false;
      flat_[column.index] = {source};
      prefetch_next_batch(source, count);
    }
    if (column.is_key) hash_keys(column, count);
  }

  has_changed_scale_ = false;
  for (std::size_t i = 0; i < flat_.size(); ++i)
    has_changed_scale_ |= std::exchange(scales_[i], flat_[i].values.scale) != flat_[i].values.scale;
  std::ranges::fill(counts_, 0);
  std::uint32_t* const counts = counts_.data();
  std::uint32_t* const routed = routed_.data();
  for (std::size_t row = 0, partitions = counts_.size(); row < count; ++row) {
    const std::size_t partition = (hashes_[row] >> 32) * partitions >> 32;
    routed[partition * stride + counts[partition]++] = static_cast<std::uint32_t>(row);
  }
  return true;
}

}  // namespace twinfold::cpu
