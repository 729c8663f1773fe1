// PyTorch's schedule file: a row for each rank, with cells like 3I0.
#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "core/text.hpp"
#include "schedule/formats/op_text.hpp"
#include "schedule/formats/stored_plan.hpp"
#include "schedule/formats/writers.hpp"

namespace twinfold::detail {
namespace {

/// What PyTorch adds to a schedule when it runs it, and has in the files that it dumps.
constexpr std::array<std::string_view, 7> other_actions = {
    "SEND_F", "RECV_F", "SEND_B", "RECV_B", "UNSHARD", "RESHARD", "REDUCE_GRAD"};
constexpr std::string_view overlap_ending = ")OVERLAP_F_B";
constexpr std::string_view digits = "0123456789";

std::string_view trimmed(std::string_view cell) {
  constexpr std::string_view padding = " \t\r\"";
  cell.remove_prefix(std::min(cell.find_first_not_of(padding), cell.size()));
  return cell.substr(0, cell.find_last_not_of(padding) + 1);
}

std::optional<int> whole_number(std::string_view text) {
  int number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size()) return {};
  return number;
}

/// False where `cell` is no action.
bool add_action(std::string_view cell, std::vector<plan_op>& order) {
  const std::size_t name_start = cell.find_first_not_of(digits);
  if (name_start == std::string_view::npos) return false;
  const std::size_t name_end = cell.find_last_not_of(digits) + 1;
  const std::string_view name = cell.substr(name_start, name_end - name_start);
  const std::optional<int> stage = whole_number(cell.substr(0, name_start));
  if (stage && std::ranges::count(other_actions, name) != 0) return true;

  const std::optional<int> microbatch = whole_number(cell.substr(name_end));
  const auto* kind = std::ranges::find(op_kinds, name[0], &kind_names::torch);
  if (!stage || !microbatch || name.size() != 1 || kind == std::end(op_kinds)) return false;
  order.push_back({kind->kind, *stage, *microbatch});
  return true;
}

bool add_cell(std::string_view cell, std::vector<plan_op>& order) {
  if (!cell.starts_with('(') || !cell.ends_with(overlap_ending))
    return cell.empty() || add_action(cell, order);
  cell = cell.substr(1, cell.size() - 1 - overlap_ending.size());
  return std::ranges::all_of(
      split(cell, ';'), [&](std::string_view part) { return add_action(trimmed(part), order); });
}

}  // namespace

stored_plan read_torch_csv(std::string_view text, const std::string& file) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  stored_plan stored;
  for (const std::string_view row : split(text, '\n')) {
    std::vector<plan_op>& order = stored.orders.emplace_back();
    for (const std::string_view cell : split(row, ',')) {
      if (add_cell(trimmed(cell), order)) continue;
      const auto character = static_cast<std::uint64_t>(cell.data() - row.data() + 1);
      throw input_error({file, stored.orders.size(), character},
                        fmt::format("{} is not an op", quote_for_message(trimmed(cell))),
                        "Write a stage, one of F, I, W and B, and a microbatch, like 3I0, with "
                        "commas between ops.");
    }
    if (order.empty())
      throw input_error({file, stored.orders.size()}, "this row has no op",
                        "Remove it: PyTorch counts every row as a rank, even a blank one.");
  }
  return stored;
}

void write_torch_csv(const plan_body& plan, text_sink& out) {
  for (const std::vector<plan_op>& order : plan.timed.orders)
    for (const plan_op& op : order)
      out.print("{}{}", torch_cell(op), &op == &order.back() ? '\n' : ',');
}

}  // namespace twinfold::detail
