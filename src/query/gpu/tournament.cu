// Extremes and picks have no atomic of their own, so the rows that beat their group's state race to
// have their index in one word for that group. The row that is left there then updates the state
// alone. Slices grow as they go, so that the state is soon good enough to turn most rows away.
#include "query/gpu/device_rows.hpp"
#include "query/gpu/kernels.cuh"

namespace twinfold::gpu {

using namespace detail;

namespace {

template <class Fold>
struct extreme_contest {
  const int128* units;
  state_part best;

  __device__ bool beats_state(std::uint32_t row, std::uint32_t id) const {
    return units[row] != no_units &&
           Fold::prefers(units[row], best.load<Fold::words>(id).low_words());
  }
  __device__ bool beats(std::uint32_t row, std::uint32_t other) const {
    return Fold::prefers(units[row], units[other]);
  }
  __device__ void award(std::uint32_t row, std::uint32_t id) const {
    Fold::merge(best.data + std::size_t{id} * Fold::words, Fold::of(units[row]).words);
  }
};

struct pick_contest {
  pick_aggregate pick;
  column_batch batch;
  cell_rules rules;
  word* states;

  __device__ __noinline__ bool find(std::uint32_t row, candidate& found) const {
    const word position = pick.ranked <= pick_aggregate::ranking::last ? batch.position(row) : 0;
    return pick.find(batch.columns[pick.column], row, position, rules, found) ==
           pick_aggregate::outcome::found;
  }
  __device__ bool beats_state(std::uint32_t row, std::uint32_t id) const {
    const word* held = states + std::size_t{id} * pick.words();
    if (pick.ranked <= pick_aggregate::ranking::last && pick.rank_of(batch.position(row)) > *held)
      return false;
    candidate found;
    return find(row, found) && pick.beats(found, held);
  }
  __device__ bool beats(std::uint32_t row, std::uint32_t other) const {
    if (pick.ranked <= pick_aggregate::ranking::last)
      return pick.rank_of(batch.position(row)) < pick.rank_of(batch.position(other));
    candidate own;
    candidate rival;
    find(row, own);
    find(other, rival);
    return pick.compare(own.rank, own.text, rival.rank, rival.text) < 0;
  }
  __device__ void award(std::uint32_t row, std::uint32_t id) const {
    if (candidate found; find(row, found))
      pick.offer(states + std::size_t{id} * pick.words(), found);
  }
};

template <class Contest>
__global__ void race_rows(const __grid_constant__ Contest contest, const std::uint32_t* ids,
                          std::size_t first, std::size_t rows, std::uint32_t* winners) {
  const auto row = static_cast<std::uint32_t>(first + thread_index());
  std::uint32_t id = thread_index() < rows ? ids[row] : dropped_row;
  if (id != dropped_row && !contest.beats_state(row, id)) id = dropped_row;
  // In sorted input every row would race. Neighbours settle most of that among themselves.
  const unsigned lane = threadIdx.x % warp_size;
  const std::uint32_t before = __shfl_up_sync(~0U, id, 1);
  const std::uint32_t after = __shfl_down_sync(~0U, id, 1);
  if (id == dropped_row || (lane != 0 && before == id && !contest.beats(row, row - 1)) ||
      (lane != warp_size - 1 && after == id && contest.beats(row + 1, row)))
    return;
  for (std::uint32_t held = __ldcg(winners + id);
       held == dropped_row || contest.beats(row, held);) {
    const std::uint32_t found = atomicCAS(winners + id, held, row);
    if (found == held) return;
    held = found;
  }
}

template <class Contest>
__global__ void award_winners(const __grid_constant__ Contest contest, const std::uint32_t* ids,
                              std::size_t first, std::size_t rows, std::uint32_t* winners) {
  const auto row = static_cast<std::uint32_t>(first + thread_index());
  if (thread_index() >= rows || ids[row] == dropped_row || winners[ids[row]] != row) return;
  contest.award(row, ids[row]);
  winners[ids[row]] = dropped_row;
}

template <class Contest>
void hold(const Contest& contest, const device_rows& rows, std::uint32_t* winners,
          bool starts_at_end) {
  for (std::size_t done = 0, size = 64 << 10; done < rows.count; done += size, size *= 8) {
    size = std::min(size, rows.count - done);
    const std::size_t first = starts_at_end ? rows.count - done - size : done;
    run(race_rows<Contest>, size, rows.stream, contest, rows.ids, first, size, winners);
    run(award_winners<Contest>, size, rows.stream, contest, rows.ids, first, size, winners);
  }
}

}  // namespace

void hold_tournaments(const device_rows& rows, const placed_query& query,
                      std::span<const number_source> by_column, device_groups& groups,
                      std::uint32_t* winners) {
  const state_layout& layout = groups.query().layout();
  for (const folded_input& input : layout.numbers())
    for (const any_fold& each : input.folds)
      std::visit(
          [&]<class Fold>(fold_place<Fold> place) {
            if constexpr (!Fold::is_additive)
              hold(extreme_contest<Fold>{by_column[input.column].units,
                                         groups.parts()[place.offset]},
                   rows, winners, false);
          },
          each);
  for (const pick_aggregate& pick : layout.picks())
    hold(pick_contest{pick, rows.batch, query.encoder.rules, groups.parts()[pick.offset].data},
         rows, winners, pick.ranked == pick_aggregate::ranking::last);
}

}  // namespace twinfold::gpu
