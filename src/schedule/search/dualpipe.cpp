// In the steady state a rank overlaps a forward on each of its two stages with a whole backward on
// the other. Backwards are split only while the pipeline fills and drains.
#include "schedule/search/dualpipe.hpp"

#include <array>
#include <queue>

namespace twinfold::detail {
namespace {

class dualpipe_row {
 public:
  dualpipe_row(const pipeline& model, int rank, op_orders& into)
      : model_(model), rank_(rank), into_(into) {}

  void write() {
    const int ranks_below = model_.ranks() - 1 - rank_;
    for (int k = 0; k < 2 * ranks_below; ++k) forward(down);
    for (int k = 0; k <= rank_; ++k) {
      forward(down);
      forward(up);
    }
    for (int k = 0; k < ranks_below; ++k) {
      backward(up, op_kind::backward_input);
      oldest_weight();
      forward(up);
    }
    while (forwards_[up] < model_.microbatches) {
      const bool is_first_at_turn = ranks_below == 0 && backwards_[up] == 0;
      if (forwards_[down] < model_.microbatches)
        forward_and_backward(down, /*overlaps=*/!is_first_at_turn);
      else
        backward(up, op_kind::backward);
      forward_and_backward(up, /*overlaps=*/true);
    }
    // The two stages take turns, and the second half of these backwards are split.
    for (int k = 0; k < 2 * (rank_ + 1); ++k)
      backward(k % 2 == 0 ? up : down, k > rank_ ? op_kind::backward_input : op_kind::backward);
    for (int k = 0; k < ranks_below; ++k) {
      oldest_weight();
      backward(down, op_kind::backward_input);
    }
    while (!weights_.empty()) oldest_weight();
  }

 private:
  static constexpr int down = 0;  // The rank's stage on each leg of the V.
  static constexpr int up = 1;

  void forward(int leg) {
    into_.orders[rank_].push_back(
        {op_kind::forward, model_.stages_of_rank[rank_][leg], forwards_[leg]++});
  }

  void backward(int leg, op_kind kind) {
    const plan_op op{kind, model_.stages_of_rank[rank_][leg], backwards_[leg]++};
    into_.orders[rank_].push_back(op);
    if (kind == op_kind::backward_input)
      weights_.push({op_kind::backward_weight, op.stage, op.microbatch});
  }

  void forward_and_backward(int forward_leg, bool overlaps) {
    forward(forward_leg);
    backward(1 - forward_leg, op_kind::backward);
    if (overlaps) into_.overlap_last_two(rank_);
  }

  void oldest_weight() {
    into_.orders[rank_].push_back(weights_.front());
    weights_.pop();
  }

  const pipeline& model_;
  int rank_;
  op_orders& into_;
  std::array<int, 2> forwards_{};
  std::array<int, 2> backwards_{};
  std::queue<plan_op> weights_;
};

}  // namespace

op_orders dualpipe_v_orders(const pipeline& model) {
  op_orders all{rank_orders(model.ranks())};
  for (int rank = 0; rank < model.ranks(); ++rank) dualpipe_row(model, rank, all).write();
  return all;
}

}  // namespace twinfold::detail
