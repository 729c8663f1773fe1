#include "query/expr/register_program.hpp"

#include <bit>

namespace twinfold::expr {
namespace {

/// Goes depth first, and frees a register at the last use of its value.
class register_allocator {
 public:
  register_allocator(const program& nodes, std::span<const computed_column> columns)
      : nodes_(nodes), uses_(nodes.size()), registers_(nodes.size()) {
    for (const computed_column& each : columns) count_use(each.node);
    for (std::uint32_t i = 0; i < columns.size(); ++i) {
      emit(columns[i].node);
      made.steps.push_back({.target = take(columns[i].node), .column = i});
    }
  }

  register_program made;
  bool is_possible = true;

 private:
  void count_use(node_id id) {
    if (uses_[id]++ != 0) return;
    for (std::size_t i = 0; i < nodes_[id].arity; ++i) count_use(nodes_[id].operands[i]);
  }

  std::uint32_t take(node_id id) {
    const std::uint32_t held = registers_[id].value();
    if (--uses_[id] == 0) taken_ &= ~(1U << held);
    return held;
  }

  void emit(node_id id) {
    if (registers_[id]) return;
    node step = nodes_[id];
    for (std::size_t i = 0; i < step.arity; ++i) emit(step.operands[i]);
    for (std::size_t i = 0; i < step.arity; ++i) step.operands[i] = take(step.operands[i]);
    if (step.does == op::print) step.parameter |= std::int64_t{made.prints++} << 32;
    const auto target = static_cast<std::uint32_t>(std::countr_one(taken_));
    is_possible &= !step.needs_host() && target < register_step::registers;
    registers_[id] = target % register_step::registers;
    taken_ |= 1U << *registers_[id];
    made.steps.push_back({step, *registers_[id]});
  }

  const program& nodes_;
  std::vector<std::uint32_t> uses_;  // That are yet to come.
  std::vector<std::optional<std::uint32_t>> registers_;
  std::uint32_t taken_ = 0;
};

}  // namespace

std::optional<register_program> allocate_registers(const program& nodes,
                                                   std::span<const computed_column> columns) {
  register_allocator allocator(nodes, columns);
  return allocator.is_possible ? std::optional(std::move(allocator.made)) : std::nullopt;
}

}  // namespace twinfold::expr
