#include "engine/scan/same_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/packing.hpp"
#include "core/text.hpp"
#include "formats/csv/plain_rows.hpp"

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
               ragged, trim, skip_bad_rows, decimal, symbol, missing] = options;
  check_ranks_agree(ranks,
                    packed(delimiter, quoting, header, encoding, split_at_blanks, skip, skip_footer,
                           comment, ragged, trim, skip_bad_rows, decimal, symbol, missing),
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

open_source open_start(std::string text, const source& origin, table_options options) {
  struct kept_start {
    std::string text;
    std::shared_ptr<byte_source> bytes;
  };
  const auto kept = std::make_shared<kept_start>(kept_start{std::move(text), {}});
  options.encoding = {};
  options.skip_footer = 0;
  open_source table = open_table(source::memory(kept->text, display_name(origin)), options);
  kept->bytes = table.bytes;
  table.bytes = {kept, kept->bytes.get()};
  return table;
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

table_input rows_of_all(std::vector<source> sources, const table_options& options,
                        std::size_t longest, communicator& ranks) {
  check_same_request(sources, options, ranks);
  return plan_rows(std::move(sources), options, [&](const source& origin) {
    open_source table;
    std::string_view start;
    bool is_pipe = false;
    fail_together(ranks, [&] {
      is_pipe = ranks.size() > 1 && !size_for_ranks(origin);
      if (!is_pipe || ranks.rank() == 0) table = open_table(origin, options, longest);
      // A first row of data may end far past the sample.
      for (std::size_t size = table.data_start + 2 * sample_size; is_pipe && table.bytes;
           size *= 2) {
        start = table.bytes->head(size);
        const std::string_view data = start.substr(table.data_start);
        if (start.size() < size || size > longest ||
            measure_row(data, table.syntax()).size < data.size())
          break;
      }
    });
    std::string shown = std::move(gather_texts(ranks, start)[0]);
    fail_together(ranks, [&] {
      if (!table.bytes) table = open_start(std::move(shown), origin, options);
    });
    check_ranks_agree(ranks, packed(table.columns), "input files");
    return table;
  });
}

}  // namespace twinfold::detail
