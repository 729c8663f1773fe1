#include "query/expr/program.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/packing.hpp"
#include "core/text.hpp"
#include "query/expr/cpu/host_operations.hpp"

namespace twinfold::expr {

program::facts program::facts_for(const node& added) const {
  facts found;
  if (added.reads_column()) found.only_column = added.input.column;
  found.has_several_inputs = added.does == op::position;
  found.is_costly =
      added.does >= op::sqrt || (added.does == op::time_column && added.input.units_per_day == 0);
  for (const node_id operand : std::span(added.operands, added.arity)) {
    const facts& each = facts_[operand];
    found.depth = std::max(found.depth, each.depth + 1);
    found.is_costly |= each.is_costly || each.is_text;
    found.has_several_inputs |= each.has_several_inputs || (found.only_column && each.only_column &&
                                                            found.only_column != each.only_column);
    if (each.only_column) found.only_column = each.only_column;
  }
  if (found.has_several_inputs) found.only_column.reset();

  const auto gives_text = [&](int index) { return facts_[added.operands[index]].is_text; };
  switch (added.does) {
    case op::constant: found.is_text = constants_[added.parameter].scale == text_scale; break;
    case op::choose: found.is_text = gives_text(1) || gives_text(2); break;
    case op::coalesce:
    case op::extreme: found.is_text = gives_text(0) || gives_text(1); break;
    default: found.is_text = added.does == op::text_column || added.does == op::print;
  }
  return found;
}

node_id program::append(const node& added) {
  if (nodes_.size() == most_nodes)
    throw refusal{fmt::format("the query's expressions have over {} operations", most_nodes),
                  "Ask for less in one run."};
  const facts found = facts_for(added);
  if (found.depth > deepest)
    throw refusal{fmt::format("with the columns that it uses, it is nested over {} deep", deepest),
                  "Ask for less in one run."};
  facts_.push_back(found);
  nodes_.push_back(added);
  return static_cast<node_id>(nodes_.size() - 1);
}

std::optional<node_id> program::fold(const node& step) {
  if (step.arity == 0 || step.does >= op::find_row) return std::nullopt;
  host_operations host(*this);
  value operands[] = {integer(0), integer(0), integer(0)};
  for (std::size_t i = 0; i < step.arity; ++i) {
    const std::optional<value> known = constant_of(step.operands[i]);
    if (!known) return std::nullopt;
    operands[i] = host.store().adopt_number(*known, digits());
  }
  char print_space[longest_print];
  const value found = host.apply(step, operands[0], operands[1], operands[2], print_space);
  if (is_fault(found)) throw explain_fault(step, found, rules_, operands[0]);
  return constant(as_decimal(found), host.store().digits());
}

node_id program::add(const node& added) {
  const column_input& input = added.input;
  const std::string name = packed(added.does, added.operands, added.parameter, input.column,
                                  input.units_per_day, input.is_utc, input.is_clock);
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  const std::optional<node_id> folded = fold(added);
  return known_[name] = folded ? *folded : append(added);
}

node_id program::add(op does, std::initializer_list<node_id> operands, std::int64_t parameter) {
  node added{does, static_cast<std::uint8_t>(operands.size()), {}, parameter};
  std::ranges::copy(operands, added.operands);
  return add(added);
}

node_id program::constant(const value& any, const char* digits) {
  const value plain = has_units(any) ? without_trailing_zeros(any) : any;
  const std::string name = plain.scale == text_scale ? "text " + std::string(text_in(plain))
                           : plain.scale == fixed_point::too_long
                               ? "long " + to_decimal(plain, digits).to_string()
                               : "number " + packed(plain.low, plain.high, plain.scale);
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  constants_.push_back(store_.adopt(plain, digits));
  return known_[name] = append({.parameter = std::ssize(constants_) - 1});
}

node_id program::constant(const decimal& number) {
  cell_store digits;
  const value cell = digits.add(number);
  return constant(cell, digits.text());
}

node_id program::is_among(node_id tested, std::span<const node_id> listed) {
  const std::int64_t first = std::ssize(constants_);
  for (const node_id each : listed) constants_.push_back(constant_of(each).value());
  std::sort(constants_.begin() + first, constants_.end(), [&](const value& a, const value& b) {
    return compare_exactly(a, digits(), b, digits()) < 0;
  });
  return add(op::is_among, {tested}, std::ssize(listed) << 32 | first);
}

std::uint32_t program::add_pattern(const std::string& pattern, bool ignores_case,
                                   bool dot_takes_all) {
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(!ignores_case);
  options.set_dot_nl(dot_takes_all);
  const auto& added = patterns_.emplace_back(std::make_shared<const RE2>(pattern, options));
  if (!added->ok())
    throw refusal{"that is no regular expression: " + printable(added->error()),
                  "Write it in RE2's syntax, which has no look-around and no back-references."};
  return static_cast<std::uint32_t>(patterns_.size() - 1);
}

std::uint32_t program::add_table(const lookup_table& table) {
  tables_.push_back(&table);
  return static_cast<std::uint32_t>(tables_.size() - 1);
}

std::optional<value> program::constant_of(node_id id) const {
  if (nodes_[id].does != op::constant) return std::nullopt;
  return constants_[nodes_[id].parameter];
}

std::uint32_t program::first_column_of(node_id id) const {
  if (nodes_[id].reads_column()) return nodes_[id].input.column;
  for (const node_id operand : std::span(nodes_[id].operands, nodes_[id].arity))
    if (facts_[operand].only_column || facts_[operand].has_several_inputs)
      return first_column_of(operand);
  return 0;
}

}  // namespace twinfold::expr
