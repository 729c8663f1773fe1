#pragma once
#include <string>
#include <string_view>

#include "twinfold/schedule/op.hpp"

namespace twinfold::detail {

struct kind_names {
  op_kind kind;
  char torch;
  std::string_view paper;
  std::string_view json;
  std::string_view words;
};

inline constexpr kind_names op_kinds[] = {
    {op_kind::forward, 'F', "F", "forward", "forward"},
    {op_kind::backward_input, 'I', "B", "backward_input", "input gradient"},
    {op_kind::backward_weight, 'W', "W", "backward_weight", "weight gradient"},
    {op_kind::backward, 'B', "BW", "backward", "whole backward"},
};

inline const kind_names& names_of(op_kind kind) { return op_kinds[static_cast<int>(kind)]; }

/// "3I0".
std::string torch_cell(const plan_op& op);

/// "3I0 (the input gradient of microbatch 0 on stage 3)".
std::string describe(const plan_op& op);

/// "4-7", or "4" for a lone layer.
std::string layer_span(int first, int count);

}  // namespace twinfold::detail
