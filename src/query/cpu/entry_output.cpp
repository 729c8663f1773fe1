#include "query/cpu/entry_output.hpp"

#include <algorithm>

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t words_per_send = 2 << 10;

/// Zeroes what follows the key in an entry's last two words.
TWINFOLD_DETAIL_INLINE void pad_key(word* end, std::size_t key_size) {
  const std::size_t used = key_size == 0 ? 0 : (key_size - 1) % 16 + 1;
  const uint128 mask = used == 0 ? 0 : ~uint128{0} >> (128 - 8 * used);
  end[-2] &= static_cast<word>(mask);
  end[-1] &= static_cast<word>(mask >> 64);
}

}  // namespace

entry_output::entry_output(const group_query& query, partitions::inlet& inlet,
                           entry_writer& unmerged, const memory_budget& budget)
    : layout_(query.layout()),
      encoder_(query.encoder()),
      format_(layout_.format()),
      inlet_(inlet),
      budget_(budget),
      attachments_(unmerged, format_, budget) {}

word* entry_output::add_state(bytes key, std::uint32_t tag) {
  if (states_.size() > words_per_send) send(states_);
  word* entry = states_.extend(format_.words_for(key.size()));
  *entry = entry_format::header(key.size(), tag);
  states_.end()[-2] = states_.end()[-1] = 0;
  vector_writer{reinterpret_cast<char*>(entry + format_.key_offset())}(key);
  return entry_format::value(entry);
}

word* entry_output::add_empty_state(bytes key, std::uint32_t tag) {
  word* state = add_state(key, tag);
  std::ranges::copy(layout_.empty_state(), state);
  return state;
}

void entry_output::add_finite(bytes key, const folded_input& input, const fixed_point& number,
                              bool counts) {
  word* state = add_empty_state(key, entry_tag::of_scale(number.scale));
  state[input.count] = counts ? 1 : 0;
  for (const any_fold& each : input.folds)
    std::visit(
        [&]<class Fold>(fold_place<Fold> place) {
          Fold::merge(state + place.offset, Fold::of(number.units()).words);
        },
        each);
}

void entry_output::add_number(bytes key, const folded_input& input, const fixed_point& number,
                              bytes text) {
  if (number.scale < infinite_scale) {
    // Few scales keep a group's entries few.
    const fixed_point shortest = without_trailing_zeros(at_home_if_possible(number));
    const uint128 size = magnitude_of(shortest.units());
    const fixed_point at_home = at_home_if_possible(shortest);
    add_finite(key, input,
               at_home.scale == home_scale || size >= home_unit
                   ? at_home
                   : at_next_scale(shortest.units() < 0, static_cast<word>(size), shortest.scale),
               true);
  } else if (number.scale == infinite_scale) {
    add_empty_state(
        key, number.units() < 0 ? entry_tag::below_all : entry_tag::above_all)[input.count] = 1;
  } else if (input.is_only_summed()) {
    number_text digits = long_number_in(text, number);
    for (bool is_first = true; digits.digit_count != 0; is_first = false)
      add_finite(key, input, take_piece(digits), is_first);
  } else {
    add_empty_state(key, entry_tag::too_long)[input.count] = 1;
    const sortable_number sortable(number, text);
    byte_buffer body;
    vector_writer write{body.room_for(sortable.size())};
    sortable(write);
    attachments_.add(key, attachment::kind::long_number, input.index, {},
                     {body.data(), sortable.size()});
  }
}

void entry_output::add_rows(const column_batch& batch, row_list rows, word** states) {
  sizes_.resize(rows.size());
  cursors_.resize(rows.size());
  measure_keys(encoder_, batch, rows, sizes_.data());
  const entry_format format = format_;
  std::size_t words = 0;
  for (const std::size_t size : sizes_) words += format.words_for(size);
  word* entry = rows_.extend(words);
  for (std::size_t i = 0; i < rows.size(); entry += format.words_for(sizes_[i++])) {
    states[rows[i]] = entry_format::value(entry);
    cursors_[i] = reinterpret_cast<char*>(entry + format.key_offset());
  }
  write_keys(encoder_, batch, rows, cursors_.data());

  // Only now, since writing a key may spoil the word after its entry.
  const std::span<const word> empty = layout_.empty_state();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    word* const state = states[rows[i]];
    state[-1] = entry_format::header(sizes_[i], 0);
    for (std::size_t at = 0; at < empty.size(); ++at) {
      state[at] = empty[at];
      asm("" : "+r"(at));  // Or the compiler turns the loop into a call.
    }
    pad_key(state - 1 + format.words_for(sizes_[i]), sizes_[i]);
  }
  if (const auto offset = layout_.row_count())
    for (const std::uint32_t row : rows) states[row][*offset] = 1;
}

void entry_output::send(scratch_array<word>& entries) {
  if (encoder_.drops_empty_keys())
    for_each_entry({entries.data(), entries.size()}, format_, [&](const word* entry) {
      if (entry_format::key_size(entry) > 1) inlet_.add({entry, format_.words(entry)});
    });
  else
    inlet_.add({entries.data(), entries.size()});
  if (entries.bytes() > budget_.scratch_per_thread() / 4) entries = {};
  entries.clear();
}

void entry_output::send_rows() {
  send(rows_);
  if (states_.size() > words_per_send) send(states_);
}

void entry_output::flush() {
  send(states_);
  inlet_.flush();
}

}  // namespace twinfold::cpu
