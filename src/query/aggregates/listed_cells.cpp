#include "query/aggregates/listed_cells.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "formats/csv/layout.hpp"
#include "query/cpu/value_log.hpp"
#include "query/expr/text_functions.hpp"
#include "query/finish/group_view.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

void for_each_collected_text(const group_view& group, std::uint32_t collected, auto&& visit) {
  std::vector<std::int64_t>& packed = group.scratch().integers;
  group.for_each_run(
      collected,
      [&](const integer_run& run) {
        packed.clear();
        run.append_to(packed);
        for (const std::int64_t each : packed) visit(cpu::unpacked_text(each));
      },
      [&](const text_run& run) { run.for_each([&](bytes text) { visit(std::string(text)); }); });
}

/// Numbers come first, in their order, and then all else by its bytes.
bool comes_first(const std::string& a, const std::string& b) {
  const bool is_number[] = {scan_number(a).status == number_status::valid,
                            scan_number(b).status == number_status::valid};
  if (is_number[0] != is_number[1]) return is_number[0];
  return is_number[0] && from_text(a) != from_text(b) ? from_text(a) < from_text(b) : a < b;
}

}  // namespace

// Where a large group's different texts do not fit, each of several passes counts some, by their
// hashes.
fixed_point mode_aggregate::finish(const group_view& group, cell_store& cells) const {
  constexpr std::size_t bytes_per_text = 80;
  const std::size_t room =
      group.is_large() ? group.scope().budget().scratch_per_thread() : SIZE_MAX;
  const word seed = random_seed();
  std::pair<std::string, word> best;
  for (word pass = 0, passes = 1; pass < passes;) {
    std::unordered_map<std::string, word> counts;
    std::size_t held = 0;
    const auto is_full = [&] { return held > room && counts.size() > 1; };
    for_each_collected_text(group, collected, [&](const std::string& text) {
      if (is_full() || (passes != 1 && high_product(hash_text(text, seed), passes) != pass)) return;
      if (counts[text]++ == 0) held += text.size() + bytes_per_text;
    });
    if (is_full()) {
      pass *= 4;
      passes *= 4;
      continue;
    }
    for (const auto& [text, count] : counts)
      if (count > best.second || (count == best.second && comes_first(text, best.first)))
        best = {text, count};
    ++pass;
  }
  return best.second == 0 ? missing_number() : cells.add_text(best.first);
}

fixed_point joined_aggregate::finish(const group_view& group, cell_store& cells) const {
  const std::size_t room = std::min(
      longest_record, group.is_large() ? group.scope().budget().longest_record() : SIZE_MAX);
  std::vector<std::string> ranked;
  std::size_t held = 0;
  for_each_collected_text(group, collected, [&](std::string text) {
    held += text.size() + separator.size();
    if (held > room)
      throw input_error({}, "one group's string_agg takes over 256 MiB, or a quarter of --memory",
                        "Give it a filter, or raise --memory.");
    ranked.push_back(std::move(text));
  });
  std::ranges::sort(ranked);
  std::string joined;
  for (const std::string& each : ranked)
    joined.append(&each == ranked.data() ? bytes() : separator).append(expr::text_of_ranked(each));
  return ranked.empty() ? missing_number() : cells.add_text(joined);
}

}  // namespace twinfold::detail
