#include "schedule/formats/op_text.hpp"

#include <fmt/core.h>

namespace twinfold::detail {

std::string torch_cell(const plan_op& op) {
  return fmt::format("{}{}{}", op.stage, names_of(op.kind).torch, op.microbatch);
}

std::string describe(const plan_op& op) {
  return fmt::format("{} (the {} of microbatch {} on stage {})", torch_cell(op),
                     names_of(op.kind).words, op.microbatch, op.stage);
}

std::string layer_span(int first, int count) {
  return count == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + count - 1);
}

}  // namespace twinfold::detail
