#include "formats/parquet/column_reader.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "columns/cpu/readers.hpp"
#include "formats/parquet/bit_packing.hpp"
#include "formats/parquet/thrift.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::parquet {

using namespace detail;

namespace {

constexpr std::uint32_t zero_codes[column_batch::most_rows] = {};
constexpr word no_bits[column_batch::most_rows / 64] = {};

/// With fewer rows than this for each value, translating a dictionary costs more than it saves.
constexpr std::size_t least_rows_per_value = 2;

/// The first writers packed levels with the highest bit first. This gives them as one hybrid run.
std::string as_hybrid_run(std::string_view packed, unsigned width, std::size_t count) {
  std::string run;
  append_varint(run, divide_up(count, 8) << 1 | 1);
  const std::size_t start = run.size();
  run.resize(start + packed.size() + text_padding);
  for (std::size_t bit = 0; bit < count * width; ++bit) {
    const std::size_t to = bit - bit % width + (width - 1 - bit % width);
    run[start + to / 8] |= static_cast<char>((packed[bit / 8] >> (7 - bit % 8) & 1) << to % 8);
  }
  return run;
}

}  // namespace

void column_reader::start(page_source& source, const chunk_metadata& chunk,
                          const file_column& column, const column_target& target) {
  expect(chunk.type == column.physical.type, "a column has another type than in its schema");
  source_ = &source;
  column_ = &column;
  target_ = &target;
  rows_ = chunk.values;
  pages_.start(source, chunk);
  dictionary_ = {};
  page_begin_ = page_end_ = 0;
}

void column_reader::start_constant(const column_target& target, const column_view* value,
                                   const column_type& type) {
  column_ = nullptr;
  target_ = &target;
  rows_ = most_rows;
  is_all_null_ = value == nullptr;
  set_dictionary(is_all_null_ ? target.placeholder()
                              : dictionary_converter_.from_typed(*value, 1, type, target),
                 1);
}

void column_reader::set_dictionary(const column_view& values, std::size_t size) {
  static std::atomic<std::uint64_t> dictionaries_made = 0;
  dictionary_ = values;
  dictionary_.dictionary_size = size;
  dictionary_.dictionary_id = ++dictionaries_made;
  keeps_codes_ = target_->keeps_codes && size != 0 && size <= rows_ / least_rows_per_value;
}

void column_reader::read_dictionary() {
  const page_header& header = pages_.header();
  expect(page_end_ == 0 && dictionary_.dictionary_id == 0, "a dictionary comes too late");
  expect(header.of_values == encoding::plain || header.of_values == encoding::plain_dictionary,
         "a dictionary is not plain");
  pages_.load(dictionary_page_, true);
  dictionary_decoder_ = make_decoder(encoding::plain, column_->physical, dictionary_page_.bytes, 0);
  set_dictionary(dictionary_converter_.from_physical(dictionary_decoder_->read(header.values),
                                                     header.values, *column_, *target_),
                 header.values);
}

std::uint64_t column_reader::seek(std::uint64_t row) {
  next_row_ = row;
  if (column_ == nullptr) return most_rows;
  while (row >= page_end_) {
    const page_header& header = pages_.next(row == page_end_);
    if (header.type == page_type::dictionary) read_dictionary();
    if (!header.is_data()) continue;
    page_begin_ = std::exchange(page_end_, page_end_ + header.values);
    expect(page_end_ <= rows_, "a column has more rows than its row group");
    decoded_to_.reset();
  }
  return page_end_ - row;
}

void column_reader::open_page() {
  const page_header& header = pages_.header();
  pages_.load(page_, false);
  encoded_ = page_.bytes;
  const auto width = static_cast<unsigned>(std::bit_width(column_->present_level));
  std::string_view levels;
  if (header.type == page_type::data_v2) {
    take_bytes(encoded_, header.repetition_size);
    levels = take_bytes(encoded_, header.definition_size);
  } else if (width != 0 && header.of_levels == encoding::bit_packed) {
    levels = repacked_levels_ = as_hybrid_run(
        take_bytes(encoded_, divide_up(header.values * width, 8)), width, header.values);
    levels.remove_suffix(text_padding);
  } else if (width != 0) {
    expect(header.of_levels == encoding::rle, "a page's levels have no known encoding");
    const auto size = load_as<std::uint32_t>(take_bytes(encoded_, sizeof(std::uint32_t)).data());
    levels = take_bytes(encoded_, size);
  }
  levels_ = {levels, width};
  codes_.reset();
  values_.reset();
  decoded_to_ = page_begin_;
  if (encoded_.empty()) return;  // A page of nulls may have nothing more.
  if (header.has_codes())
    codes_.emplace(encoded_.substr(1), static_cast<unsigned char>(encoded_[0]));
  else
    values_ = make_decoder(header.of_values, column_->physical, encoded_, source_->largest_page);
}

/// Returns how many are not null. Where some are, it sets `validity_`.
std::size_t column_reader::read_levels(std::size_t rows) {
  const std::uint32_t present = column_->present_level;
  if (present == 0 || levels_.skip_run_of(present, rows)) return rows;
  auto* const levels = unpacked_.room_for<std::uint32_t>(rows + 8);
  levels_.read(levels, rows);
  for (std::size_t row = 0; row < rows; ++row) levels[row] ^= present;
  mark_zeros(levels, rows, validity_.data());
  std::size_t count = 0;
  for (const word bits : std::span(validity_).first(divide_up(rows, 64)))
    count += static_cast<std::size_t>(std::popcount(bits));
  return count;
}

void column_reader::skip_in_page(std::size_t rows) {
  const std::uint32_t present = column_->present_level;
  std::size_t count = 0;
  if (present == 0 || levels_.skip_run_of(present, rows)) count = std::exchange(rows, 0);
  for (std::size_t step = 0; rows != 0; rows -= step)
    count += read_levels(step = std::min(rows, column_batch::most_rows));
  if (codes_) codes_->skip(count);
  if (values_) values_->skip(count);
}

column_view column_reader::with_codes(const std::uint32_t* codes) const {
  column_view coded = dictionary_;
  coded.codes = reinterpret_cast<const char*>(codes);
  coded.code_width = sizeof *codes;
  return coded;
}

column_view column_reader::read_present(std::size_t count) {
  if (values_) return converter_.from_physical(values_->read(count), count, *column_, *target_);
  if (!codes_) throw bytes_ran_out();
  auto* const codes = unpacked_.room_for<std::uint32_t>(count + 8);
  codes_->read(codes, count);
  expect(greatest_of(codes, count) < dictionary_.dictionary_size,
         "a code is not in its dictionary");
  return keeps_codes_ ? with_codes(codes) : looked_up_.look_up(with_codes(codes), count);
}

/// Moves each value to its row, and gives nulls zeros.
const char* column_reader::spread(const char* present, std::size_t width, std::size_t rows) {
  char* const all = spread_.room_for(rows * width + text_padding);
  std::memset(all, 0, rows * width);
  const auto copy = [&](auto size) {
    const char* next = present;
    for (std::size_t first = 0; first < rows; first += 64)
      for (word left = validity_[first / 64]; left != 0; left &= left - 1, next += size)
        std::memcpy(all + (first + lowest_set_bit(left)) * size, next, size);
  };
  if (width == 8)
    copy(std::integral_constant<std::size_t, 8>());
  else if (width == 4)
    copy(std::integral_constant<std::size_t, 4>());
  else
    copy(width);
  return all;
}

column_view column_reader::read(std::size_t rows) {
  std::size_t present = is_all_null_ ? 0 : rows;
  if (column_ != nullptr) {
    if (!decoded_to_) open_page();
    if (decoded_to_ != next_row_) skip_in_page(next_row_ - decoded_to_.value());
    decoded_to_ = next_row_ += rows;
    present = read_levels(rows);
  } else if (!is_all_null_) {
    return keeps_codes_ ? with_codes(zero_codes) : looked_up_.look_up(with_codes(zero_codes), rows);
  }
  if (present == 0) {
    column_view nulls = target_->placeholder();
    validity_.fill(0);
    nulls.values = spread(nullptr, nulls.width, rows);
    nulls.validity = {reinterpret_cast<const char*>(no_bits)};
    return nulls;
  }

  column_view found = read_present(present);
  if (present == rows) return found;
  const bitmap validity{reinterpret_cast<const char*>(validity_.data())};
  if (found.is_dictionary()) {
    found.codes = spread(found.codes, found.code_width, rows);
    found.code_validity = validity;
  } else {
    found.values = spread(found.values, found.width, rows);
    found.validity = validity;
  }
  return found;
}

}  // namespace twinfold::parquet
