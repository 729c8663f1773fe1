#include "query/cpu/value_log.hpp"

#include <algorithm>
#include <numeric>

#include "columns/cpu/readers.hpp"
#include "query/cpu/first_fault.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

// Longer runs cost less to sort and to find later, and a shorter log stays in the cache.
constexpr std::size_t wanted_run = 128;
constexpr std::size_t shortest_log = 64 << 10;
constexpr std::size_t shortest_run_to_thin = 64;
constexpr std::size_t most_kept_extremes = 16;
constexpr std::int64_t no_extreme = INT64_MIN;

bool may_have_nan(const std::int64_t* ordinals, std::size_t rows, std::size_t width) {
  const word infinite = column_view::ordinal_of_infinity(width);
  word signs = 0;
  for (std::size_t row = 0; row < rows; ++row) signs |= infinite - magnitude_of(ordinals[row]);
  return signs >> 63 != 0;
}

}  // namespace

std::int64_t packed_text(bytes text) {
  word packed = 1;
  for (const char byte : text) packed = packed << 8 | static_cast<unsigned char>(byte);
  return static_cast<std::int64_t>(packed);
}

std::string unpacked_text(std::int64_t packed) {
  std::string text;
  for (auto rest = static_cast<word>(packed); rest != 1; rest >>= 8)
    text.insert(0, 1, static_cast<char>(rest));
  return text;
}

value_log::value_log(const collected_input& input, std::uint32_t index, bool skips_empty,
                     std::size_t most_bytes)
    : input_(input), index_(index), skips_empty_(skips_empty), most_bytes_(most_bytes) {}

void value_log::add(const grouped_batch& rows, decimal_reader& reader) {
  const std::size_t count = rows.batch.rows;
  const bool has_exact_numbers = input_.is_numbers && input_.float_width == 0;
  const column_view& stored = rows.batch.columns[input_.values.column];
  const column_view column = has_exact_numbers ? stored : looked_up_.look_up(stored, count);
  left_out_.clear();
  ordinals_.resize(std::max(ordinals_.size(), count));
  if (has_exact_numbers) {
    add_numbers(rows, reader);
  } else if (is_text(column.stored) || column.width > sizeof(word)) {
    add_cells(rows, column);
  } else {
    const std::int64_t* const ordinals = read_ordinals(column, count, ordinals_.data());
    if (column.stored == storage::floats && may_have_nan(ordinals, count, column.width)) {
      for (std::uint32_t row = 0; row < count; ++row)
        if (column.is_null(row)) left_out_.push_back(row);
    } else if (column.may_have_nulls()) {
      left_out_.resize(count);
      left_out_.resize(list_nulls(column, count, left_out_.data()));
    }
    add_integers(rows, ordinals, 0);
  }
  const std::size_t size = integer_ids_.size() + text_ids_.size();
  const std::size_t held =
      integer_ids_.bytes() + 2 * integers_.bytes() + 5 * text_ids_.bytes() + texts_.size();
  if (held > most_bytes_ || size > std::max(shortest_log, wanted_run * rows.groups.size()))
    flush(rows.groups, rows.out);
}

void value_log::add_numbers(const grouped_batch& rows, decimal_reader& reader) {
  const column_view& column = rows.batch.columns[input_.values.column];
  const decimal_column numbers = reader.read(column, rows.batch.rows, places_);
  for (const std::uint32_t row : numbers.others) add_sortable(rows, row, column.number(row));
  left_out_.assign(numbers.missing.begin(), numbers.missing.end());
  left_out_.insert(left_out_.end(), numbers.others.begin(), numbers.others.end());
  if (numbers.own_places == nullptr) return add_integers(rows, numbers.units, numbers.places);
  std::ranges::sort(left_out_);
  for (std::uint32_t row = 0; row < rows.batch.rows; ++row)
    if (!std::ranges::binary_search(left_out_, row))
      add_sortable(rows, row, fixed_point_at(numbers.units[row], -numbers.own_places[row]));
}

void value_log::add_cells(const grouped_batch& rows, const column_view& column) {
  with_cells(column, [&, has_nulls = column.may_have_nulls()](auto cell_at) {
    for (std::uint32_t row = 0; row < rows.batch.rows; ++row) {
      const bytes cell = cell_at(row);
      if (cell.size() > longest_packed_text) add_text(rows, row, cell);
      if (cell.size() > longest_packed_text ||
          (cell.empty() && (skips_empty_ || (has_nulls && column.is_null(row)))))
        left_out_.push_back(row);
      else if (column.stored == storage::spanned_text)
        ordinals_[row] = static_cast<std::int64_t>(
            (swap_bytes(load_word(cell.data())) >> 8 | word{1} << 56) >> (56 - 8 * cell.size()));
      else
        ordinals_[row] = packed_text(cell);
    }
  });
  if (left_out_.size() != rows.batch.rows) add_integers(rows, ordinals_.data(), 0);
}

void value_log::add_integers(const grouped_batch& rows, const std::int64_t* values,
                             unsigned places) {
  if (places != places_) flush(rows.groups, rows.out);
  places_ = places;
  if (keep_extremes(rows, values)) return;
  const std::size_t count = rows.batch.rows;
  std::uint32_t* const ids = integer_ids_.extend(count);
  std::ranges::copy(rows.ids, ids);
  std::copy_n(values, count, integers_.extend(count));
  for (const std::uint32_t row : left_out_) ids[row] = ~std::uint32_t{0};
  if (rows.has_misses)
    for_each_uncoded(ids, count, [&](std::uint32_t row) {
      rows.out.add_run(rows.key_of(row), index_, {values + row, 1}, places);
    });
  for (const std::uint32_t row : left_out_) ids[row] = 0;
}

/// Returns false, and does nothing, unless a few values for each group will do, and have room.
bool value_log::keep_extremes(const grouped_batch& rows, const std::int64_t* values) {
  const std::size_t count = input_.extremes;
  const std::size_t size = (rows.groups.size() + 1) * count;
  if (count == 0 || count > most_kept_extremes || size * sizeof(word) > most_bytes_ / 2)
    return false;
  const std::int64_t flip = input_.are_largest ? 0 : -1;
  if (std::count(values, values + rows.batch.rows, no_extreme ^ flip) != 0) return false;
  extremes_.resize(size, no_extreme);
  kept_ids_.assign(rows.ids.begin(), rows.ids.end());
  for (const std::uint32_t row : left_out_) kept_ids_[row] = ~std::uint32_t{0};
  if (rows.has_misses)
    for_each_uncoded(kept_ids_.data(), kept_ids_.size(), [&](std::uint32_t row) {
      rows.out.add_run(rows.key_of(row), index_, {values + row, 1}, places_);
    });
  for (const std::uint32_t row : left_out_) kept_ids_[row] = 0;

  std::int64_t* const all = extremes_.data();
  for (const std::uint32_t id : kept_ids_) __builtin_prefetch(all + id * count, 1, 2);
  for (const std::uint32_t id : kept_ids_) {
    std::int64_t offered = *values++ ^ flip;
    for (std::int64_t& held : std::span(all + id * count, count))
      offered = std::min(offered, std::exchange(held, std::max(held, offered)));
  }
  return true;
}

void value_log::flush_extremes(const group_ids& groups, attachment_writer& out) {
  const std::size_t count = input_.extremes;
  for (std::size_t first = count; first < extremes_.size(); first += count) {
    std::span held = std::span(extremes_).subspan(first, count);
    held = held.first(count - static_cast<std::size_t>(std::ranges::count(held, no_extreme)));
    if (!input_.are_largest) std::ranges::transform(held, held.begin(), std::bit_not());
    out.add_run(groups.key_of(first / count), index_, held, places_);
  }
  extremes_.clear();
}

void value_log::add_text(const grouped_batch& rows, std::size_t row, bytes text) {
  if (rows.ids[row] == 0 && !rows.has_misses) return;
  if (rows.ids[row] == 0 || text.size() > most_bytes_ / 16)
    return rows.out.add_run(rows.key_of(row), index_, {&text, 1});
  text_ids_.push_back(rows.ids[row]);
  text_run::append(text, texts_);
}

void value_log::add_sortable(const grouped_batch& rows, std::size_t row,
                             const fixed_point& number) {
  if (number.scale > fixed_point::too_long) throw batch_has_fault{};
  const sortable_number sortable(number,
                                 rows.batch.columns[input_.values.column].text_of_number(row));
  vector_writer write{sortable_.room_for(sortable.size())};
  sortable(write);
  add_text(rows, row, {sortable_.data(), sortable.size()});
}

template <class Value>
void value_log::write_runs(const group_ids& groups, attachment_writer& out,
                           std::span<const std::uint32_t> ids, auto&& next_value,
                           scratch_array<Value>& sorted, auto&&... places) {
  if (ids.empty()) return;
  ends_.assign(groups.size() + 1, 0);
  std::uint32_t* const ends = ends_.data();
  for (const std::uint32_t id : ids) ++ends[id];
  std::exclusive_scan(ends_.begin(), ends_.end(), ends, std::uint32_t{0});
  sorted.resize(ids.size());
  Value* const values = sorted.data();
  constexpr std::size_t ahead = 16;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (i + ahead < ids.size()) __builtin_prefetch(values + ends[ids[i + ahead]], 1);
    values[ends[ids[i]]++] = next_value();
  }

  // Repeats are worth removing only while that finds many.
  std::size_t seen = 0;
  std::size_t kept = 0;
  for (std::size_t id = 1; id <= groups.size(); ++id) {
    std::span<Value> run(values + ends[id - 1], values + ends[id]);
    if (!input_.is_numbers && !input_.keeps_repeats && run.size() >= shortest_run_to_thin &&
        (2 * kept <= seen || id % 64 == 0)) {
      seen += run.size();
      run = run.first(duplicates_.remove(run));
      kept += run.size();
    }
    out.add_run(groups.key_of(id), index_, std::span<const Value>(run), places...);
  }
}

void value_log::flush(const group_ids& groups, attachment_writer& out) {
  flush_extremes(groups, out);
  write_runs(
      groups, out, {integer_ids_.data(), integer_ids_.size()},
      [next = integers_.data()]() mutable { return *next++; }, sorted_integers_, places_);
  write_runs(
      groups, out, {text_ids_.data(), text_ids_.size()},
      [reader = key_reader{texts_.data()}]() mutable { return reader.take_text(); }, sorted_texts_);
  integer_ids_.clear();
  integers_.clear();
  text_ids_.clear();
  texts_.clear();
}

}  // namespace twinfold::cpu
