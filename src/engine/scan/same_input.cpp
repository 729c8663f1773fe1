#include "engine/scan/same_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/packing.hpp"
#include "core/text.hpp"
#include "formats/plan_table.hpp"

namespace twinfold::detail {
namespace {

// Every rank opens these, and a shared file system is slow at that.
constexpr std::size_t most_sampled_files = 64;

std::optional<std::uint64_t> size_for_ranks(const source& origin) {
  return is_standard_input(origin) ? std::nullopt : probe_size(origin);
}

void check_same_request(const std::vector<source>& sources, const table_options& options,
                        communicator& ranks) {
  packer names;
  for (const source& origin : sources) names(origin.name());
  check_ranks_agree(ranks, names.bytes(), "input files");

  const auto& [delimiter, quoting, header, encoding, split_at_blanks, skip, skip_footer, comment,
               ragged, trim, skip_bad_rows, decimal, symbol, missing, escape, unnamed,
               detect_header, allow_missing_columns, column_names, log] = options;
  check_ranks_agree(ranks,
                    packed(delimiter, quoting, header, encoding, split_at_blanks, skip, skip_footer,
                           comment, ragged, trim, skip_bad_rows, decimal, symbol, missing, escape,
                           unnamed, detect_header, allow_missing_columns, column_names, log),
                    "options");
}

std::string both_ends_of(const source& origin) {
  try {
    byte_source bytes(origin);
    const std::string head(bytes.head(byte_source::kept_size));
    return head + bytes.tail();
  } catch (const input_error&) {
    return {};  // It is reported in its turn, after any fault in the sources before it.
  }
}

}  // namespace

std::vector<std::optional<std::uint64_t>> check_same_input(const input_plan& plan,
                                                           communicator& ranks) {
  const std::vector<source>& sources = plan.sources;
  check_same_request(sources, plan.table, ranks);
  check_ranks_agree(ranks, packed(plan.kind, plan.item_size, plan.selected, plan.number_count),
                    "options");

  std::vector<std::optional<std::uint64_t>> sizes;
  std::vector<std::int64_t> least;
  fail_together(ranks, [&] {
    for (const source& origin : sources) {
      const bool is_sampled = sizes.size() % divide_up(sources.size(), most_sampled_files) == 0;
      const auto size = sizes.emplace_back(size_for_ranks(origin));
      const std::string seen = packed(size, size && is_sampled ? both_ends_of(origin) : "");
      least.push_back(static_cast<std::int64_t>(std::hash<std::string>()(seen)));
    }
  });
  std::vector<std::int64_t> greatest = least;
  ranks.reduce(least, communicator::operation::min);
  ranks.reduce(greatest, communicator::operation::max);
  const auto odd =
      static_cast<std::size_t>(std::ranges::mismatch(least, greatest).in1 - least.begin());
  if (odd < sources.size())
    throw usage_error(
        fmt::format("the ranks see different contents in {}",
                    printable(display_name(sources[odd]))),
        "Put the input on a file system that they share, or give each machine the same copy.");
  return sizes;
}

table_input rows_of_all(file_list list, const table_options& options, const table_hints& hints,
                        const run_scope& scope) {
  communicator& ranks = scope.ranks();
  const std::size_t longest = scope.budget().longest_record();
  check_same_request(list.files, options, ranks);
  const auto open = [&](const source& origin, const table_options& settled) {
    open_source table;
    std::string start;
    fail_together(ranks, [&] {
      const bool is_pipe = ranks.size() > 1 && !size_for_ranks(origin);
      if (is_pipe && ranks.rank() != 0) return;
      table = open_table(origin, settled, hints, longest);
      if (is_pipe && table.layout.kind == record_kind::items)
        throw usage_error("ranks cannot share Parquet that comes through a pipe",
                          "Save it to a file that all of them can read.");
      if (is_pipe) start = pack_start(table);
    });
    const std::string shown = std::move(gather_texts(ranks, start)[0]);
    fail_together(ranks, [&] {
      if (!table.bytes && !shown.empty()) table = unpack_start(shown, display_name(origin));
    });
    check_ranks_agree(ranks, packed(table.columns), "input files");
    return table;
  };
  return plan_rows(std::move(list), options, hints, {longest, &scope.threads(), open});
}

}  // namespace twinfold::detail
