#include "query/cpu/group_ids.hpp"

#include <algorithm>
#include <numeric>

#include "columns/cpu/readers.hpp"
#include "query/cpu/first_fault.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

/// So that no batch adds much to a table.
std::size_t longest_key_for(std::size_t most_bytes) {
  return std::clamp(most_bytes / 256, std::size_t{64}, std::size_t{16} << 10);
}

std::int64_t number_of_part(const date_time& date, const key_part& part) {
  using enum key_part::kind;
  const key_part::kind taken = part.taken;
  if (taken == step) return divide_down(part.start_of_step(date), part.count).quotient;
  if (taken == week) return divide_down(date.days_after_1970() + 3, 7).quotient;
  if (taken == quarter) return 4 * date.year + date.quarter();
  if (taken == weekday) return date.weekday();
  if (taken == hour_of_day) return date.hour;
  std::int64_t number = date.year;
  if (taken >= month) number = 12 * number + date.month;
  if (taken >= day) number = 31 * number + date.day;
  return taken >= hour ? 24 * number + date.hour : number;
}

/// The last of `translation` is for nulls.
template <class Code>
void translate(const column_view& column, std::span<const std::uint32_t> translation,
               const coding& out) {
  const auto place_of = [given = column.codes](std::size_t row) -> std::size_t {
    return load_as<Code>(given + row * sizeof(Code));
  };
  std::uint32_t* const codes = out.codes;
  const std::size_t rows = out.rows;
  if (const bitmap valid = column.code_validity; valid.bits != nullptr) {
    for (std::size_t row = 0; row < rows; ++row)
      codes[row] = translation[valid[row] ? place_of(row) : translation.size() - 1];
    return;
  }
#pragma GCC unroll 8
  for (std::size_t row = 0; row < rows; ++row) codes[row] = translation[place_of(row)];
}

}  // namespace

key_coder::key_coder(const key_encoder& encoder, const key_column& key, std::size_t most_bytes)
    : encoder_(&encoder),
      key_(key),
      integers_(most_bytes),
      texts_(longest_key_for(most_bytes)),
      most_bytes_(most_bytes) {}

void key_coder::code(const column_view& column, const coding& out) {
  ordinals_.resize(std::max(ordinals_.size(), out.rows));
  nulls_.resize(ordinals_.size());
  if (!column.is_dictionary() || column.dictionary_size * sizeof(std::uint32_t) > most_bytes_)
    return code_values(column, out);

  // A null has the place after the dictionary's.
  const std::size_t size = column.dictionary_size;
  if (std::exchange(dictionary_id_, column.dictionary_id) != column.dictionary_id ||
      translation_.empty()) {
    translation_.assign(size + 1, 0);
    untranslated_values_ = size;
  }
  std::uint32_t* const codes = out.codes;
  if (column.code_width == sizeof(std::uint32_t))
    translate<std::uint32_t>(column, translation_, out);
  else if (column.code_width == sizeof(std::uint16_t))
    translate<std::uint16_t>(column, translation_, out);
  else if (column.code_width == sizeof(std::uint8_t))
    translate<std::uint8_t>(column, translation_, out);
  else
    translate<word>(column, translation_, out);

  if (untranslated_values_ == 0 && column.code_validity.bits == nullptr) return;
  untranslated_.clear();
  for_each_uncoded(codes, out.rows, [&](std::uint32_t row) { untranslated_.push_back(row); });
  if (untranslated_.empty()) return;
  found_.resize(untranslated_.size());
  const column_view rest = taken_.take(column, untranslated_);
  code_values(rest, {found_.size(), found_.data(), out.added});
  for (std::size_t i = 0; i < found_.size(); ++i) {
    const std::size_t place = rest.code_validity[i] ? rest.place_of(i) : size;
    if (place != size && translation_[place] == 0 && found_[i] != 0) --untranslated_values_;
    codes[untranslated_[i]] = translation_[place] = found_[i];
  }
  if (out.added != nullptr)
    for (std::uint32_t& row : *out.added) row = untranslated_[row];
}

void key_coder::code_values(const column_view& stored, const coding& out) {
  // An empty dictionary would leave no type to choose a coder by.
  const column_view column =
      stored.dictionary_size != 0 ? looked_up_.look_up(stored, out.rows) : stored;
  if (key_.part.is_date()) return code_dates(column, out);
  if (key_.part.taken == key_part::kind::characters) {
    parts_.resize(out.rows);
    std::vector<word> valid(out.rows / 64 + 1);
    for (std::size_t row = 0; row < out.rows; ++row) {
      const bool is_null = column.is_null(row);
      parts_[row] = is_null ? twinfold::bytes() : encoder_->text_part(key_.part, column.cell(row));
      valid[row / 64] |= word{!is_null} << row % 64;
    }
    return texts_.code({.stored = storage::pointed_text,
                        .width = sizeof(twinfold::bytes),
                        .values = reinterpret_cast<const char*>(parts_.data()),
                        .validity = {reinterpret_cast<const char*>(valid.data())}},
                       out);
  }
  if (key_.is_text || column.width > sizeof(word)) return texts_.code(column, out);
  integers_.code(read_ordinals(column, out.rows, ordinals_.data()),
                 {nulls_.data(), list_nulls(column, out.rows, nulls_.data())}, true, out);
}

void key_coder::code_dates(const column_view& column, const coding& out) {
  const cell_rules& rules = encoder_->rules;
  std::size_t nulls = 0;
  for (std::uint32_t row = 0; row < out.rows; ++row) {
    if (rules.is_missing(column, row))
      nulls_[nulls++] = row;
    else if (date_time date; rules.read(column, key_, row, date))
      ordinals_[row] = number_of_part(date, key_.part);
    else
      throw batch_has_fault{};
  }
  integers_.code(ordinals_.data(), {nulls_.data(), nulls}, true, out);
}

group_ids::group_ids(const key_encoder& encoder, std::size_t most_bytes) : encoder_(&encoder) {
  for (const key_column& key : encoder.keys) columns_.emplace_back(encoder, key, most_bytes);
  while (pairs_.size() + 1 < columns_.size()) pairs_.emplace_back(most_bytes / 4);
  key_ends_.push_back(0);
  keys_.resize(0);
}

std::size_t group_ids::bytes() const {
  std::size_t total = keys_.bytes() + key_ends_.bytes();
  for (const key_coder& each : columns_) total += each.bytes();
  for (const integer_coder& each : pairs_) total += each.bytes();
  return total;
}

void group_ids::find(const column_batch& batch, bool may_add, std::uint32_t* ids) {
  const std::size_t rows = batch.rows;
  const auto into = [&](std::uint32_t* codes) {
    added_.clear();
    return coding{rows, codes, may_add ? &added_ : nullptr};
  };
  if (columns_.empty()) {
    if (size() == 0) key_ends_.push_back(0);
    std::fill_n(ids, rows, 1);
    return;
  }
  columns_[0].code(batch.columns[encoder_->keys[0].column], into(ids));
  for (std::size_t i = 1; i < columns_.size(); ++i) {
    codes_.resize(std::max(codes_.size(), rows));
    packed_.resize(codes_.size());
    std::uint32_t* const codes = codes_.data();
    std::int64_t* const packed = packed_.data();
    columns_[i].code(batch.columns[encoder_->keys[i].column], into(codes));
    // Pairs with a small code lie close together, so that they can index an array.
    constexpr int small_bits = 8;
    for (std::size_t row = 0; row < rows; ++row)
      packed[row] = static_cast<std::int64_t>(word{ids[row]} << small_bits | codes[row]);
    if (std::reduce(codes, codes + rows, 0U, std::bit_or()) >> small_bits != 0)
      for (std::size_t row = 0; row < rows; ++row)
        if (codes[row] >> small_bits != 0)
          packed[row] =
              static_cast<std::int64_t>(word{1} << 63 | word{ids[row]} << 32 | codes[row]);
    uncoded_.clear();
    for_each_uncoded(ids, rows, [&](std::uint32_t row) { codes[row] = 0; });
    for_each_uncoded(codes, rows, [&](std::uint32_t row) { uncoded_.push_back(row); });
    pairs_[i - 1].code(packed, uncoded_, false, into(ids));
  }
  if (!added_.empty()) keep_keys(batch);
}

void group_ids::keep_keys(const column_batch& batch) {
  const std::size_t count = added_.size();
  sizes_.resize(count);
  cursors_.resize(count);
  measure_keys(*encoder_, batch, added_, sizes_.data());
  // They are written a word apart, since each may overwrite that much.
  std::size_t total = 0;
  for (const std::size_t size : sizes_) total += size + sizeof(word);
  char* next = written_.room_for(total);
  for (std::size_t i = 0; i < count; ++i)
    cursors_[i] = std::exchange(next, next + sizes_[i] + sizeof(word));
  write_keys(*encoder_, batch, added_, cursors_.data());
  for (std::size_t i = 0; i < count; ++i) {
    vector_writer{keys_.extend(sizes_[i])}({cursors_[i] - sizes_[i], sizes_[i]});
    key_ends_.push_back(static_cast<std::uint32_t>(keys_.size()));
  }
}

}  // namespace twinfold::cpu
