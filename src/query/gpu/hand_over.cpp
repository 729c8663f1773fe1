#include "query/gpu/hand_over.hpp"

#include <algorithm>
#include <ranges>

#include "query/cpu/value_log.hpp"

namespace twinfold::gpu {

using namespace detail;

namespace {

/// Whether the host can have all such numbers at its home scale.
bool fits_at_home(number_form form) {
  // A guess is checked only by its limbs.
  const int digits =
      std::max(form.digits, std::min(10 * static_cast<int>(form.limbs()), word_digits));
  return form.scale >= home_scale && digits + form.scale - home_scale <= wide_digits;
}

void write_numbers(const folded_input& input, const device_state& from, int tens, word* state) {
  state[input.count] = from.load<1>(input.count).words[0];
  if (state[input.count] == 0) return;
  for (const any_fold& each : input.folds)
    std::visit(
        [&]<class Fold>(fold_place<Fold> place) {
          std::ranges::copy(place.in(from).words, state + place.offset);
          scale_words(state + place.offset, Fold::words, Fold::degree * tens);
        },
        each);
}

}  // namespace

class group_slices::slice_keys {
 public:
  slice_keys(const group_slices& all, const key_dictionary& dictionary, const id_slice& ids) {
    const auto start_of = [&](std::size_t id) {
      return id == dictionary.size() ? dictionary.words()
                                     : all.fetch(dictionary.starts() + id, 1)[0];
    };
    const word begin = start_of(ids.first);
    records_ = all.fetch(dictionary.heap() + begin, start_of(ids.end) - begin);
    const std::size_t words = records_.size();
    records_.resize(words + sizeof(byte_vector));
    for (std::size_t at = 0; at < words; at += key_record{&records_[at]}.words())
      keys.push_back(key_record{&records_[at]}.key());
  }
  slice_keys(const key_range& range, const id_slice& ids)
      : records_(2 * (ids.end - ids.first + 1)) {
    for (std::size_t id = ids.first; id < ids.end; ++id) {
      char* const start = reinterpret_cast<char*>(&records_[2 * keys.size()]);
      vector_writer write{start};
      range.write_key(id, write);
      keys.emplace_back(start, static_cast<std::size_t>(write.out - start));
    }
  }

  std::vector<bytes> keys;

 private:
  std::vector<word> records_;
};

group_slices::group_slices(const device_groups& groups, const run_scope& scope)
    : groups_(groups),
      session_(scope.state().gpu()),
      slice_bytes_(std::min(scope.budget().scratch_per_thread() / 8, staging_size)) {
  const auto cut = [&](std::optional<std::uint32_t> collected, const key_dictionary& keys,
                       std::size_t count, std::size_t more_words) {
    const std::size_t words = keys.words() / std::max(keys.size(), std::size_t{1}) + more_words + 2;
    const std::size_t step = std::max(slice_bytes_ / sizeof(word) / words, std::size_t{1});
    for (std::size_t first = 0; first < count; first += step)
      slices_.push_back({collected, first, std::min(first + step, count)});
  };
  cut({}, groups.keys, groups.id_count(), groups.parts().size());
  for (std::uint32_t i = 0; i < groups.distinct.size(); ++i)
    cut(i, groups.distinct[i].pairs, groups.distinct[i].pairs.size(), 0);
}

template <class T>
std::vector<T> group_slices::fetch(const T* items, std::size_t count) const {
  std::vector<T> copy(count);
  if (count != 0) copy_to_host(session_, copy.data(), items, count * sizeof(T));
  return copy;
}

void group_slices::send(std::size_t slice, cpu::entry_output& to) const {
  const id_slice& ids = slices_[slice];
  if (ids.collected)
    return send_pairs({*this, groups_.distinct[*ids.collected].pairs, ids}, *ids.collected, to);
  const slice_keys keys =
      groups_.range ? slice_keys(*groups_.range, ids) : slice_keys(*this, groups_.keys, ids);
  send_states(ids, keys, to);
  for (std::uint32_t i = 0; i < groups_.logs.size(); ++i)
    if (groups_.logs[i].size != 0) send_logged(ids, keys, i, to);
}

void group_slices::send_states(const id_slice& ids, const slice_keys& keys,
                               cpu::entry_output& to) const {
  const std::size_t count = ids.end - ids.first;
  const std::vector<word> rows = fetch(groups_.row_counts() + ids.first, count);
  std::vector<state_part> parts = groups_.parts();
  std::vector<std::vector<word>> copies;
  copies.reserve(parts.size());
  for (state_part& part : parts)
    part.data =
        copies.emplace_back(fetch(part.data + ids.first * part.width, count * part.width)).data();

  const state_layout& layout = groups_.query().layout();
  for (std::size_t i = 0; i < count; ++i) {
    if (rows[i] == 0) continue;
    const device_state from{parts.data(), rows.data(), i};
    word* const state = to.add_empty_state(keys.keys[i], 0);
    if (const auto offset = layout.row_count()) state[*offset] = rows[i];
    for (const pick_aggregate& pick : layout.picks())
      std::copy_n(parts[pick.offset].data + i * pick.words(), pick.words(), state + pick.offset);
    for (const folded_input& input : layout.numbers())
      if (const number_form form = groups_.form_of(input.column); fits_at_home(form))
        write_numbers(input, from, form.scale - home_scale, state);
    for (const folded_input& input : layout.numbers()) {
      const number_form form = groups_.form_of(input.column);
      if (!fits_at_home(form))
        write_numbers(input, from, 0,
                      to.add_empty_state(keys.keys[i], entry_tag::of_scale(form.scale)));
    }
  }
}

void group_slices::send_logged(const id_slice& ids, const slice_keys& keys, std::uint32_t collected,
                               cpu::entry_output& to) const {
  const device_log& log = groups_.logs[collected];
  const auto first_with = [&](std::size_t id) {
    const auto places = std::views::iota(std::size_t{0}, log.size);
    return static_cast<std::size_t>(
        std::ranges::partition_point(places,
                                     [&](std::size_t at) {
                                       return log.format.id_of(fetch(log.items.data() + at, 1)[0]) <
                                              id;
                                     }) -
        places.begin());
  };
  const bool is_narrow = log.format.value_bits <= 64 && log.scale >= home_scale;
  std::vector<std::int64_t> values;
  for (std::size_t at = first_with(ids.first), end = first_with(ids.end); at < end;) {
    const std::vector<uint128> items =
        fetch(log.items.data() + at, std::min(end - at, slice_bytes_ / sizeof(uint128)));
    at += items.size();
    for (std::size_t i = 0; i < items.size(); ++i) {
      const std::uint32_t id = log.format.id_of(items[i]);
      const bytes key = keys.keys[id - ids.first];
      if (is_narrow) {
        values.push_back(static_cast<std::int64_t>(log.format.value_of(items[i])));
        if (i + 1 < items.size() && log.format.id_of(items[i + 1]) == id) continue;
        to.attachments().add_run(key, collected, values, static_cast<unsigned>(-log.scale));
        values.clear();
      } else {
        char sortable[64];
        vector_writer write{sortable};
        sortable_number(fixed_point_at(log.format.value_of(items[i]), log.scale), {})(write);
        const bytes text(sortable, static_cast<std::size_t>(write.out - sortable));
        to.attachments().add_run(key, collected, {&text, 1});
      }
    }
  }
}

void group_slices::send_pairs(const slice_keys& pairs, std::uint32_t collected,
                              cpu::entry_output& to) const {
  const group_query& query = groups_.query();
  const bool is_text = query.layout().collected()[collected].values.is_text;
  for (const bytes pair : pairs.keys) {
    key_reader reader{pair.data()};
    for (const key_column& key : query.keys()) reader.take(key.is_text);
    const bytes key(pair.data(), static_cast<std::size_t>(reader.next - pair.data()));
    const bytes cell = reader.take(is_text);
    if (is_text && cell.size() > cpu::longest_packed_text) {
      to.attachments().add_run(key, collected, {&cell, 1});
    } else {
      const std::int64_t value =
          is_text ? cpu::packed_text(cell) : static_cast<std::int64_t>(read_integer(cell.data()));
      to.attachments().add_run(key, collected, {&value, 1}, 0);
    }
  }
}

}  // namespace twinfold::gpu
