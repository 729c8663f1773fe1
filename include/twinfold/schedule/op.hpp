#pragma once

namespace twinfold {

enum class op_kind {
  forward,
  backward_input,   ///< B in the papers, and I in PyTorch.
  backward_weight,  ///< W.
  backward,         ///< Both gradients as one op: PyTorch's B.
};

/// One pass of one microbatch over one stage. Both count from 0.
struct plan_op {
  op_kind kind = op_kind::forward;
  int stage = 0;
  int microbatch = 0;
  double start = 0;
  double end = 0;

  friend bool operator==(const plan_op&, const plan_op&) = default;
};

}  // namespace twinfold
