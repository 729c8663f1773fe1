// PyTorch's schedule file: a row for each rank, with cells like 3I0.
#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <optional>
#include <tuple>

#include "core/text.hpp"
#include "schedule/formats/op_text.hpp"
#include "schedule/formats/stored_plan.hpp"
#include "schedule/formats/writers.hpp"

namespace twinfold::detail {
namespace {

/// What PyTorch adds to a schedule when it runs it, and has in the files that it dumps, besides its
/// sends and receives. Each of them all may also have a WAIT_ in front.
constexpr std::array<std::string_view, 3> sharding_actions = {"UNSHARD", "RESHARD", "REDUCE_GRAD"};
constexpr std::array<std::string_view, 4> transfer_actions = {"SEND_F", "RECV_F", "SEND_B",
                                                              "RECV_B"};
constexpr std::string_view wait_opening = "WAIT_";
constexpr std::string_view overlap_ending = ")OVERLAP_F_B";
constexpr std::string_view decimal_digits = "0123456789";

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

/// The sends and receives of a dump. One without the other would hang both ranks.
class transfer_ledger {
 public:
  void add(std::string_view action, int stage, int microbatch, std::string_view cell,
           const source_position& where) {
    const bool is_send = action.starts_with("SEND");
    const std::int64_t step = action.back() == 'F' ? 1 : -1;
    const transfer key{action.back(), is_send ? stage : stage - step, microbatch};
    const auto [entry, is_new] = open_.try_emplace(key, half{is_send, cell, where});
    if (is_new) return;
    if (entry->second.is_send == is_send)
      throw input_error(where, fmt::format("{} is repeated", cell), "Keep only one.");
    open_.erase(entry);
  }

  void require_all_matched() const {
    if (open_.empty()) return;
    const auto& [key, lone] = *open_.begin();
    const auto [direction, sender, microbatch] = key;
    const std::string missing =
        fmt::format("{}{}_{}{}", !lone.is_send ? sender : sender + (direction == 'F' ? 1 : -1),
                    lone.is_send ? "RECV" : "SEND", direction, microbatch);
    throw input_error(lone.where,
                      fmt::format("{} has no {}, and would wait for ever", lone.cell,
                                  lone.is_send ? "receive" : "send"),
                      fmt::format("Add {}, or leave all sends and receives to PyTorch.", missing));
  }

 private:
  using transfer = std::tuple<char, std::int64_t, int>;  // Direction, sending stage, microbatch.
  struct half {
    bool is_send;
    std::string_view cell;
    source_position where;
  };

  std::map<transfer, half> open_;
};

class torch_csv_reader {
 public:
  explicit torch_csv_reader(const std::string& file) : where_{file} {}

  stored_plan read(std::string_view text) {
    if (text.ends_with('\n')) text.remove_suffix(1);
    for (const std::string_view row : split(text, '\n')) add_row(row);
    transfers_.require_all_matched();
    return std::move(stored_);
  }

 private:
  void add_row(std::string_view row) {
    stored_.orders.emplace_back();
    ++where_.line;
    for (const std::string_view cell : split(row, ',')) {
      where_.character = static_cast<std::uint64_t>(cell.data() - row.data() + 1);
      if (!add_cell(trimmed(cell)))
        throw input_error(where_, fmt::format("{} is not an op", quote_for_message(trimmed(cell))),
                          "Write a stage, one of F, I, W and B, and a microbatch, like 3I0, with "
                          "commas between ops.");
    }
    if (stored_.orders.back().empty())
      throw input_error({where_.file, where_.line}, "this row has no op",
                        "Remove it: PyTorch counts every row as a rank, even a blank one.");
  }

  bool add_cell(std::string_view cell) {
    if (!cell.starts_with('(') || !cell.ends_with(overlap_ending))
      return cell.empty() || add_action(cell);
    const std::vector<plan_op>& order = stored_.orders.back();
    const std::size_t before = order.size();
    cell = cell.substr(1, cell.size() - 1 - overlap_ending.size());
    for (const std::string_view part : split(cell, ';'))
      if (!add_action(trimmed(part))) return false;
    if (order.size() == before + 2) stored_.overlap_last_two(stored_.orders.size() - 1);
    return true;
  }

  /// False where `cell` is no action.
  bool add_action(std::string_view cell) {
    const std::size_t name_start = cell.find_first_not_of(decimal_digits);
    if (name_start == std::string_view::npos) return false;
    const std::size_t name_end = cell.find_last_not_of(decimal_digits) + 1;
    std::string_view name = cell.substr(name_start, name_end - name_start);
    const std::optional<int> stage = whole_number(cell.substr(0, name_start));
    const std::optional<int> microbatch = whole_number(cell.substr(name_end));
    const bool is_wait = name.starts_with(wait_opening);
    if (is_wait) name.remove_prefix(wait_opening.size());
    if (stage && std::ranges::count(sharding_actions, name) != 0) return true;
    if (!stage || !microbatch) return false;
    if (std::ranges::count(transfer_actions, name) != 0) {
      if (!is_wait) transfers_.add(name, *stage, *microbatch, cell, where_);
      return true;
    }
    if (is_wait || name.size() != 1) return false;
    const auto* kind = std::ranges::find(op_kinds, name[0], &kind_names::torch);
    if (kind == std::end(op_kinds)) return false;
    stored_.orders.back().push_back({kind->kind, *stage, *microbatch});
    return true;
  }

  source_position where_;
  stored_plan stored_;
  transfer_ledger transfers_;
};

}  // namespace

stored_plan read_torch_csv(std::string_view text, const std::string& file) {
  return torch_csv_reader(file).read(text);
}

void write_torch_csv(const plan_body& plan, text_sink& out) {
  for (std::size_t rank = 0; rank < plan.timed.orders.size(); ++rank) {
    const std::vector<plan_op>& order = plan.timed.orders[rank];
    for (std::size_t i = 0; i < order.size(); ++i) {
      std::string cell = torch_cell(order[i]);
      if (plan.timed.overlaps_next(rank, i))
        cell = fmt::format("({};{}{}", cell, torch_cell(order[++i]), overlap_ending);
      out.print("{}{}", cell, i + 1 == order.size() ? '\n' : ',');
    }
  }
}

}  // namespace twinfold::detail
