#include <bit>

#include "query/gpu/device_groups.hpp"
#include "query/gpu/kernels.cuh"

namespace twinfold::gpu {

using namespace detail;

namespace {

template <class Fold>
__global__ void clear_folds(word* data, std::size_t first, std::size_t end) {
  if (const std::size_t id = first + thread_index(); id < end)
    for (int i = 0; i < Fold::words; ++i) data[id * Fold::words + i] = Fold::empty().words[i];
}

__global__ void clear_picks(pick_aggregate pick, word* data, std::size_t first, std::size_t end) {
  if (const std::size_t id = first + thread_index(); id < end) pick.clear(data + id * pick.words());
}

/// Multiplies the numbers of a fold by 10^tens. `from` and `to` may be the same.
template <class Fold>
__global__ void rescale_folds(state_part from, state_part to, std::size_t count, int tens) {
  if (thread_index() >= count) return;
  wide_integer<Fold::words> value = from.load<Fold::words>(thread_index());
  word* const own = to.data + thread_index() * to.width;
  if (!Fold::is_additive && value.words[0] == Fold::empty().words[0] &&
      value.words[1] == Fold::empty().words[1])
    return;
  scale_words(value.words, Fold::words, Fold::degree * tens);
  for (std::uint32_t i = 0; i < to.width; ++i) {
    if constexpr (Fold::is_additive) {
      // The last limb takes all that is left, with its sign.
      const word rest =
          i % 2 == 0 ? value.words[i / 2] : value.words[i / 2] >> 32 | value.words[i / 2 + 1] << 32;
      own[i] = i + 1 == to.width ? rest : static_cast<std::uint32_t>(rest);
    } else {
      own[i] = value.words[i];
    }
  }
}

__global__ void repack_log(uint128* items, std::size_t count, log_format from, log_format to,
                           int tens) {
  if (thread_index() >= count) return;
  uint128& item = items[thread_index()];
  item =
      to.pack(from.id_of(item), from.value_of(item) * static_cast<int128>(wide_power_of_ten(tens)));
}

/// Makes `array` hold `count` items, of which those from `kept` on are 0.
void grow_zeroed(device_array<word>& array, std::size_t kept, std::size_t count, cudaStream_t on) {
  fill_bytes(grow(array, kept, count, on) + kept, 0, (count - kept) * sizeof(word), on);
}

}  // namespace

device_groups::device_groups(const group_query& query, std::shared_ptr<CUstream_st> on)
    : stream_(std::move(on)),
      keys(stream()),
      query_(query),
      row_counts_(stream()),
      parts_(query.layout().empty_state().size()),
      forms_(query.column_count()) {
  const state_layout& layout = query.layout();
  while (arrays_.size() < parts_.size()) arrays_.emplace_back(stream());
  if (query.keys().empty()) range.emplace();
  for (const folded_input& input : layout.numbers()) {
    parts_[input.count].held_as = state_part::form::absences;
    for (const any_fold& each : input.folds)
      std::visit(
          [&]<class Fold>(fold_place<Fold> place) {
            parts_[place.offset] = Fold::is_additive
                                       ? state_part{nullptr, Fold::degree, state_part::form::limbs}
                                       : state_part{nullptr, Fold::words};
          },
          each);
  }
  for (const pick_aggregate& pick : layout.picks()) parts_[pick.offset].width = pick.words();
  for (const collected_input& input : layout.collected()) {
    logs.emplace_back(stream()).format = {
        input.float_width != 0 ? static_cast<int>(8 * input.float_width) : 1};
    distinct.emplace_back(stream());
  }
}

void device_groups::grow_part(std::uint32_t offset, std::size_t ids) {
  state_part& part = parts_[offset];
  grow_zeroed(arrays_[offset], id_count_ * part.width, ids * part.width, stream());
  part.data = arrays_[offset].data();
}

void device_groups::add_states() {
  const std::size_t ids = range ? range->size : keys.size();
  if (ids == id_count_) return;
  const state_layout& layout = query_.layout();
  grow_zeroed(row_counts_, id_count_, ids, stream());
  if (const auto offset = layout.row_count()) parts_[*offset] = {row_counts_.data(), 1};
  for (const folded_input& input : layout.numbers()) {
    grow_part(input.count, ids);
    for (const any_fold& each : input.folds)
      std::visit(
          [&]<class Fold>(fold_place<Fold> place) {
            grow_part(place.offset, ids);
            if constexpr (!Fold::is_additive)
              run(clear_folds<Fold>, ids - id_count_, stream(), parts_[place.offset].data,
                  id_count_, ids);
          },
          each);
  }
  for (const pick_aggregate& pick : layout.picks()) {
    grow_part(pick.offset, ids);
    run(clear_picks, ids - id_count_, stream(), pick, parts_[pick.offset].data, id_count_, ids);
  }
  for (std::size_t i = 0; i < distinct.size(); ++i)
    if (!layout.collected()[i].is_numbers)
      grow_zeroed(distinct[i].counts, id_count_, ids, stream());
  id_count_ = ids;
}

void device_groups::widen(std::uint32_t column, number_form wanted, bool has_absences) {
  const state_layout& layout = query_.layout();
  const auto rescale = [&]<class Fold>(fold_place<Fold> place, state_part to, int tens) {
    if (rows != 0)
      run(rescale_folds<Fold>, id_count_, stream(), parts_[place.offset], to, id_count_, tens);
    parts_[place.offset] = to;
  };
  // All memory is taken before any number changes its scale.
  const auto input = std::ranges::find(layout.numbers(), column, &folded_input::column);
  const std::span<const any_fold> folds =
      input != layout.numbers().end() ? input->folds : std::span<const any_fold>();
  if (!folds.empty() && has_absences && parts_[input->count].width == 0) {
    grow_zeroed(arrays_[input->count], 0, id_count_, stream());
    parts_[input->count] = {arrays_[input->count].data(), 1, state_part::form::absences};
  }
  for (const any_fold& each : folds)
    std::visit(
        [&]<class Fold>(fold_place<Fold> place) {
          const std::uint32_t width = Fold::degree * wanted.limbs();
          if (!Fold::is_additive || width <= parts_[place.offset].width) return;
          device_array<word> wider(stream());
          grow_zeroed(wider, 0, id_count_ * width, stream());
          rescale(place, {wider.data(), width, state_part::form::limbs}, 0);
          arrays_[place.offset] = std::move(wider);
        },
        each);

  const int tens = forms_[column].scale - wanted.scale;
  for (const any_fold& each : folds)
    if (tens != 0)
      std::visit([&](auto place) { rescale(place, parts_[place.offset], tens); }, each);
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const collected_input& collected = layout.collected()[i];
    if (!collected.is_numbers || collected.float_width != 0 || collected.values.column != column)
      continue;
    device_log& log = logs[i];
    const log_format format{wanted.digits * 3322 / 1000 + 2};
    if (tens != 0 || format.value_bits != log.format.value_bits)
      run(repack_log, log.size, stream(), log.items.data(), log.size, log.format, format, tens);
    log.format = format;
    log.scale = wanted.scale;
  }
  forms_[column] = wanted;
}

void device_groups::reserve_logs(std::size_t more_rows) {
  for (std::size_t i = 0; i < logs.size(); ++i) {
    device_log& log = logs[i];
    if (!query_.layout().collected()[i].is_numbers) continue;
    grow(log.spare, 0,
         log.size + more_rows > log.spare.capacity() ? log.size + log.size / 2 + more_rows : 0,
         stream());
    grow(log.items, log.size, log.size + more_rows, stream());
    if (log.size + more_rows <= log.sortable) continue;
    device_array<char> scratch(stream());
    reserve_for_sort(scratch, std::min(log.spare.capacity(), most_held_rows));
    log.sort_scratch = std::move(scratch);
    log.sortable = log.spare.capacity();
  }
}

void device_groups::sort_logs() {
  keys.stop_inserting();
  for (distinct_pairs& each : distinct) each.pairs.stop_inserting();
  if (std::exchange(logs_are_sorted_, true)) return;
  for (device_log& log : logs) {
    sort_keys(log.items, log.spare, log.size,
              log.format.value_bits + static_cast<int>(std::bit_width(id_count_)), log.sort_scratch,
              stream());
    log.spare.reset();
  }
}

}  // namespace twinfold::gpu
