#include "trees/data/decoded_share.hpp"

#include <algorithm>
#include <atomic>

#include "cluster/collectives.hpp"
#include "formats/input_plan.hpp"
#include "trees/data/scan_table.hpp"

namespace twinfold::trees {
namespace {

void decode_into(decoded_part& part, const row_decoder& decoder,
                 const detail::record_batch& batch) {
  constexpr std::size_t first_block_cells = std::size_t{1} << 16;
  constexpr std::size_t usual_block_cells = std::size_t{1} << 21;
  const std::size_t cells = batch.count * decoder.width();
  std::vector<decoded_part::block>& blocks = part.blocks;
  if (blocks.empty() || blocks.back().size + cells > blocks.back().cells.size()) {
    const std::size_t usual = blocks.empty()
                                  ? first_block_cells
                                  : std::min(4 * blocks.back().cells.size(), usual_block_cells);
    blocks.push_back({large_array<float>(std::max(cells, usual))});
  }
  decoder.decode(batch, blocks.back().cells.data() + blocks.back().size, part.notes);
  blocks.back().size += cells;
}

std::size_t count_guessed(std::span<const column_reading> columns) {
  return static_cast<std::size_t>(std::ranges::count_if(columns, &column_reading::is_guessed));
}

/// Returns whether one has changed.
bool set_types(std::span<column_reading> columns, const cell_kind_counts& counts) {
  bool has_changed = false;
  for (std::size_t i = 0; column_reading & column : columns) {
    if (!column.is_guessed) continue;
    const bool is_text = counts.is_text(i++);
    has_changed |= std::exchange(column.is_text, is_text) != is_text;
  }
  return has_changed;
}

void guess_types(const table_input& table, std::vector<column_reading>& columns, const context& ctx,
                 communicator& ranks) {
  const row_decoder decoder(table, columns, true);
  cell_kind_counts counts(count_guessed(columns));
  const auto count = [&](const detail::record_batch& batch, std::size_t) {
    decoder.count_kinds(batch, counts);
  };
  detail::fail_together(ranks, [&] {
    if (ranks.rank() == 0) scan_start(decoder.input(), ctx, {count});
  });
  counts.add_other_ranks(ranks);
  set_types(columns, counts);
}

void add_findings(const statistics& found, statistics& stats) {
  const auto append = [](auto& to, const auto& more) {
    to.insert(to.end(), more.begin(), more.end());
  };
  stats.bare_rows += found.bare_rows;
  stats.bad_rows += found.bad_rows;
  append(stats.first_bad_rows, found.first_bad_rows);
  stats.first_bad_rows.resize(
      std::min(stats.first_bad_rows.size(), detail::source_log::most_named));
  append(stats.warnings, found.warnings);
  append(stats.detected, found.detected);
}

}  // namespace

std::vector<decoded_part> decode_share(const table_input& table,
                                       std::vector<column_reading>& columns, const context& ctx,
                                       communicator& ranks, statistics& stats) {
  const std::size_t guessed = count_guessed(columns);
  if (guessed != 0) guess_types(table, columns, ctx, ranks);
  const row_decoder decoder(table, columns, true);
  std::vector<decoded_part> parts;
  std::vector<cell_kind_counts> counts;
  std::atomic<bool> has_doubt = false;
  const auto start = [&] {
    parts.clear();
    while (parts.size() < ctx.options().threads) parts.push_back({decoding_notes(columns.size())});
    counts.assign(parts.size(), cell_kind_counts(guessed));
    has_doubt = false;
  };
  scan_steps steps;
  if (guessed == 0) {
    steps.add = [&](const auto& batch, std::size_t worker_index) {
      decode_into(parts[worker_index], decoder, batch);
    };
    steps.try_out = [&](const auto& batch) { decoder.try_out(batch); };
  } else {
    steps.add = [&](const auto& batch, std::size_t worker_index) {
      decoder.count_kinds(batch, counts[worker_index]);
      try {
        if (!has_doubt) decode_into(parts[worker_index], decoder, batch);
      } catch (const detail::record_fault&) {
        has_doubt = true;
      }
    };
  }
  const statistics found = scan_share(decoder.input(), ctx, ranks, start, steps);

  for (const cell_kind_counts& more : std::span(counts).subspan(1)) counts[0].add(more);
  counts[0].add_other_ranks(ranks);
  const bool was_wrong = set_types(columns, counts[0]);
  for (column_reading& column : columns) column.is_guessed = false;
  if (was_wrong || detail::is_true_of_any(ranks, has_doubt)) {
    parts.clear();
    return decode_share(table, columns, ctx, ranks, stats);
  }
  add_findings(found, stats);
  return parts;
}

}  // namespace twinfold::trees
