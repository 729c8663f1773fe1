#include "schedule/search/slot_grid.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace twinfold::detail {
namespace {

/// One rank's slots. Each holds a stage and a kind: the k-th such op is of microbatch k.
class slot_row {
 public:
  explicit slot_row(int slots) : cells_(slots, empty), taken_(slots / 64 + 1) {}

  bool is_taken(int slot) const { return cells_[slot] != empty; }
  op_kind kind(int slot) const { return static_cast<op_kind>(cells_[slot] / 2); }
  /// 0 for the rank's first stage, and 1 for its second.
  int leg(int slot) const { return cells_[slot] % 2; }

  void put(int slot, op_kind kind, int leg) {
    cells_[slot] = static_cast<std::uint8_t>(2 * static_cast<int>(kind) + leg);
    taken_[slot / 64] |= std::uint64_t{1} << (slot % 64);
  }

  void clear(int slot) {
    cells_[slot] = empty;
    taken_[slot / 64] &= ~(std::uint64_t{1} << (slot % 64));
  }

  int first_free_after(int slot) const {
    int word = (slot + 1) / 64;
    std::uint64_t free = ~taken_[word] & (~std::uint64_t{0} << ((slot + 1) % 64));
    while (free == 0) free = ~taken_[++word];
    return 64 * word + std::countr_zero(free);
  }

 private:
  static constexpr std::uint8_t empty = 0xff;
  std::vector<std::uint8_t> cells_;
  std::vector<std::uint64_t> taken_;
};

/// The slots of a rank's forwards and weight gradients so far. At most `cap` are in flight as long
/// as the n-th forward comes after the (n - cap)-th weight gradient.
struct flight_log {
  std::vector<int> forwards;
  std::vector<int> weights;

  static void insert(std::vector<int>& slots, int slot) {
    const auto before = std::find_if(slots.rbegin(), slots.rend(), [&](int s) { return s < slot; });
    slots.insert(before.base(), slot);
  }

  /// The earliest free slot after `after` in which one more forward keeps the cap.
  int room_for_forward(const slot_row& row, int after, int cap) const {
    const auto freed_at = [&](std::size_t n) {
      return n < static_cast<std::size_t>(cap) ? -1 : weights[n - cap];
    };
    int slot = row.first_free_after(std::max(after, freed_at(forwards.size())));
    // It may pass earlier forwards, as long as each can bear to be one later in the count.
    for (std::size_t n = forwards.size(); n > 0 && forwards[n - 1] > after; --n) {
      if (forwards[n - 1] < freed_at(n)) break;
      slot = std::min(slot, row.first_free_after(std::max(after, freed_at(n - 1))));
    }
    return slot;
  }
};

int offset_of(const slot_pattern& pattern, int microbatch) {
  const int in_period = static_cast<int>(pattern.offsets.size());
  return microbatch / in_period * pattern.period + pattern.offsets[microbatch % in_period];
}

class slot_grid {
 public:
  slot_grid(const pipeline& model, const slot_pattern& pattern)
      : model_(model),
        // A period has room for its Ws, so the last comes less than that after the last B.
        length_(offset_of(pattern, model.microbatches) + pattern.stages[0].backward +
                pattern.period),
        rows_(model.ranks(), slot_row(length_)),
        placed_(3 * pattern.stages.size()) {
    for (int k = 0; k < model.microbatches; ++k) {
      const int offset = offset_of(pattern, k);
      for (int rank = 0; rank < model.ranks(); ++rank) {
        int leg = 0;
        for (const int s : model.stages_of_rank[rank]) {
          rows_[rank].put(pattern.stages[s].forward + offset, op_kind::forward, leg);
          rows_[rank].put(pattern.stages[s].backward + offset, op_kind::backward_input, leg++);
        }
      }
    }
    for (slot_row& row : rows_) add_weights(row);
    cap_ = std::max(cap_, pattern.cap.value_or(0));
    for (std::vector<int>& slots : placed_) slots.reserve(model.microbatches);
  }

  void compact() {
    std::vector<flight_log> logs(model_.ranks());
    for (int slot = 0; slot < length_; ++slot)
      for (int rank = 0; rank < model_.ranks(); ++rank)
        if (rows_[rank].is_taken(slot)) move_early(rank, slot, logs[rank]);
  }

  void compact_with_last_weights_lifted() {
    std::vector<std::vector<int>> lifted_legs(model_.ranks());
    for (int rank = 0; rank < model_.ranks(); ++rank) {
      slot_row& row = rows_[rank];
      for (int slot = length_ - 1; !holds(row, slot, op_kind::forward); --slot) {
        if (!holds(row, slot, op_kind::backward_weight)) continue;
        lifted_legs[rank].push_back(row.leg(slot));
        row.clear(slot);
      }
      std::ranges::reverse(lifted_legs[rank]);
    }
    compact();
    for (int rank = 0; rank < model_.ranks(); ++rank)
      for (const int leg : lifted_legs[rank]) {
        const int s = model_.stages_of_rank[rank][leg];
        const int slot = rows_[rank].first_free_after(slot_needed(s, op_kind::backward_weight));
        rows_[rank].put(slot, op_kind::backward_weight, leg);
        placed(s, op_kind::backward_weight).push_back(slot);
      }
  }

  rank_orders orders() const {
    rank_orders all(model_.ranks());
    for (int rank = 0; rank < model_.ranks(); ++rank) {
      const slot_row& row = rows_[rank];
      std::array<std::array<int, 3>, 2> counts{};
      all[rank].reserve(model_.op_count() / model_.ranks());
      for (int slot = 0; slot < length_; ++slot)
        if (row.is_taken(slot))
          all[rank].push_back({row.kind(slot), model_.stages_of_rank[rank][row.leg(slot)],
                               counts[row.leg(slot)][static_cast<int>(row.kind(slot))]++});
    }
    return all;
  }

 private:
  static bool holds(const slot_row& row, int slot, op_kind kind) {
    return row.is_taken(slot) && row.kind(slot) == kind;
  }

  void add_weights(slot_row& row) {
    int in_flight = 0;
    for (int slot = 0; slot < length_; ++slot) {
      if (holds(row, slot, op_kind::backward_input))
        row.put(row.first_free_after(slot), op_kind::backward_weight, row.leg(slot));
      if (holds(row, slot, op_kind::forward)) cap_ = std::max(cap_, ++in_flight);
      if (holds(row, slot, op_kind::backward_weight)) --in_flight;
    }
  }

  std::vector<int>& placed(int s, op_kind kind) { return placed_[3 * s + static_cast<int>(kind)]; }

  /// The slot of what the stage's next op of this kind depends on, or -1.
  int slot_needed(int s, op_kind kind) {
    const std::size_t k = placed(s, kind).size();
    if (kind == op_kind::forward) return s == 0 ? -1 : placed(s - 1, kind)[k];
    if (kind == op_kind::backward_weight) return placed(s, op_kind::backward_input)[k];
    return s + 1 == model_.stage_count() ? placed(s, op_kind::forward)[k] : placed(s + 1, kind)[k];
  }

  void move_early(int rank, int from, flight_log& log) {
    slot_row& row = rows_[rank];
    const op_kind kind = row.kind(from);
    const int leg = row.leg(from);
    const int s = model_.stages_of_rank[rank][leg];
    std::vector<int>& earlier = placed(s, kind);
    const int after = std::max(slot_needed(s, kind), earlier.empty() ? -1 : earlier.back());

    row.clear(from);
    const int to = kind == op_kind::forward ? log.room_for_forward(row, after, cap_)
                                            : row.first_free_after(after);
    row.put(to, kind, leg);
    earlier.push_back(to);
    if (kind == op_kind::forward) flight_log::insert(log.forwards, to);
    if (kind == op_kind::backward_weight) flight_log::insert(log.weights, to);
  }

  const pipeline& model_;
  int length_;
  int cap_ = 0;
  std::vector<slot_row> rows_;
  std::vector<std::vector<int>> placed_;  // By stage and kind, the new slot of each microbatch.
};

}  // namespace

rank_orders repeat_pattern(const pipeline& model, const slot_pattern& pattern) {
  slot_grid grid(model, pattern);
  if (pattern.lifts_last_weights)
    grid.compact_with_last_weights_lifted();
  else
    grid.compact();
  return grid.orders();
}

}  // namespace twinfold::detail
