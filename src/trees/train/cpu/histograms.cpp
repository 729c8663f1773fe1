#include "trees/train/cpu/histograms.hpp"

#include <algorithm>

#include "trees/train/cpu/listed_rows.hpp"
#include "trees/train/cpu/search.hpp"

namespace twinfold::trees {
namespace {

/// Fewer rows than this are not worth a partial histogram of their own.
constexpr std::size_t least_piece_rows = 4096;
constexpr std::size_t pieces_per_thread = 3;
constexpr std::size_t joint_cells = 256;
constexpr std::size_t usual_block_cells = 16'384;
constexpr std::size_t most_partial_cells = usual_block_cells + most_bins;

/// Calls `take` with runs of `columns` that have just `cells` cells or more, but for the last.
void cut_columns(const bin_layout& layout, index_range columns, std::size_t cells, auto&& take) {
  for (std::size_t first = columns.begin, end = first; end < columns.end;)
    if (++end == columns.end || layout.cells_of({first, end}).size() >= cells)
      take(index_range{std::exchange(first, end), end});
}

}  // namespace

cpu_histograms::cpu_histograms(const workers& threads, const binned_matrix& matrix,
                               const row_lists& lists, const gradient* gradients, std::size_t slots)
    : threads_(threads),
      matrix_(matrix),
      layout_(matrix.layout()),
      lists_(lists),
      gradients_(gradients),
      slots_(slots * layout_.cells()),
      workspaces_(threads.size()) {
  plan_blocks();
  partials_ = large_array<sums>(2 * pieces_per_thread * threads.size() * partial_cells_);
  for (std::unique_ptr<workspace>& each : workspaces_)
    each = std::make_unique_for_overwrite<workspace>();
}

void cpu_histograms::plan_blocks() {
  const auto take = [&](index_range block) { blocks_.push_back(block); };
  const auto cut_dense = [&](const auto& bins) {
    const auto [begin, end] = bins.columns();
    for (std::size_t first = begin; first < end; first += bins.per_block)
      cut_columns(layout_, {first, std::min(end, first + bins.per_block)}, usual_block_cells, take);
  };
  cut_dense(matrix_.narrow());
  cut_dense(matrix_.wide());
  // Each block of a sparse table searches every row for its start, so there are few.
  cut_columns(layout_, matrix_.listed().columns,
              std::max(usual_block_cells, layout_.cells() / (2 * threads_.size())), take);
  for (const index_range block : blocks_)
    if (const std::size_t size = layout_.cells_of(block).size(); size <= most_partial_cells)
      partial_cells_ = std::max(partial_cells_, size);
}

void cpu_histograms::start_tree(const tree_setup& setup, bool is_sampled) {
  is_sampled_ = is_sampled;
  setup_ = setup;
}

void cpu_histograms::build(std::span<const sibling_pair> batch, bool is_kept) {
  batch_.assign(batch.begin(), batch.end());
  is_kept_ = is_kept;
  must_subtract_ = false;
  plan_pieces();
}

// A portion with more than a fair share of the rows is cut into pieces of no more than a share.
// That makes fewer than twice as many partial histograms as there are shares.
void cpu_histograms::plan_pieces() {
  const std::size_t shards = lists_.shards();
  std::vector<std::size_t> rows(batch_.size());
  std::size_t work = 0;
  for (std::size_t shard = 0; shard < shards; ++shard)
    for (std::size_t pair = 0; pair < batch_.size(); ++pair)
      rows[pair] += lists_.of(batch_[pair].node, shard).offsets.size();
  for (const std::size_t count : rows) work += count * blocks_.size();
  const std::size_t shares = threads_.size() == 1 ? 1 : pieces_per_thread * threads_.size();
  const std::size_t share = std::max(least_piece_rows, detail::divide_up(work, shares));

  pieces_.clear();
  joints_.clear();
  sums* partial = partials_.data();
  for (std::size_t pair = 0; pair < batch_.size(); ++pair)
    for (const index_range block : blocks_) {
      const portion whole{pair, block};
      const std::size_t count = std::min(shards, detail::divide_up(rows[pair], share));
      if (count <= 1 || layout_.cells_of(block).size() > partial_cells_) {
        pieces_.push_back({whole, {0, shards}, rows[pair], nullptr});
        continue;
      }
      std::vector<const sums*> parts;
      for (std::size_t i = 0; i < count; ++i, partial += partial_cells_) {
        pieces_.push_back(
            {whole, {shards * i / count, shards * (i + 1) / count}, rows[pair] / count, partial});
        parts.push_back(partial);
      }
      add_joints(whole, parts);
    }
  std::ranges::stable_sort(pieces_, std::greater(), &piece::rows);
}

void cpu_histograms::add_joints(portion whole, std::span<const sums* const> parts) {
  cut_columns(layout_, whole.columns, joint_cells, [&](index_range columns) {
    const std::size_t offset = layout_.cells_of({whole.columns.begin, columns.begin}).size();
    joint& made = joints_.emplace_back(joint{{whole.pair, columns}, {}});
    for (const sums* part : parts) made.parts.push_back(part + offset);
  });
}

sums* cpu_histograms::room_for(portion part, bool is_kept, workspace& own) const {
  const index_range cells = layout_.cells_of(part.columns);
  return is_kept || cells.size() > own.unkept.size() ? cell_in(batch_[part.pair].slot, cells.begin)
                                                     : own.unkept.data();
}

void cpu_histograms::run_piece(const piece& work, const cell_taker& taker, workspace& own) {
  const auto [pair, block] = work.of;
  const std::span columns = std::span(layout_.columns).subspan(block.begin, block.size());
  sums* cells = work.partial != nullptr ? work.partial : room_for(work.of, is_kept_ && !taker, own);
  sums total = {};
  if (matrix_.is_sparse())
    total = add_listed_rows({matrix_, block, gradients_, setup_.scale, cells}, lists_,
                            batch_[pair].node, work.shards);
  else
    own.tile.build({matrix_, block, gradients_, setup_.scale, is_sampled_, cells}, lists_,
                   batch_[pair].node, work.shards);

  for (std::size_t i = 0; i < columns.size(); ++i) {
    sums* built = cells + (columns[i].first_cell - columns[0].first_cell);
    if (matrix_.is_sparse()) complete_missing(columns[i], total, built);
    if (work.partial == nullptr && !taker) subtract_and_search(pair, block.begin + i, built, own);
  }
  if (work.partial == nullptr && taker) taker(work.of, cells);
}

void cpu_histograms::run(const cell_taker& taker) {
  threads_.for_each(pieces_.size(), [&](std::size_t index, std::size_t worker_index) {
    run_piece(pieces_[index], taker, *workspaces_[worker_index]);
  });
  threads_.for_each(joints_.size(), [&](std::size_t index, std::size_t worker_index) {
    const auto& [of, parts] = joints_[index];
    workspace& own = *workspaces_[worker_index];
    const index_range range = layout_.cells_of(of.columns);
    sums* cells = room_for(of, is_kept_ && !taker, own);
    std::copy_n(parts[0], range.size(), cells);
    for (const sums* part : std::span(parts).subspan(1))
      std::transform(cells, cells + range.size(), part, cells, std::plus());
    if (taker) return taker(of, cells);
    for (std::size_t i = of.columns.begin; i < of.columns.end; ++i)
      subtract_and_search(of.pair, i, cells + (layout_.columns[i].first_cell - range.begin), own);
  });
  pieces_.clear();
  joints_.clear();
}

void cpu_histograms::subtract_and_search(std::size_t pair, std::size_t index, const sums* built,
                                         workspace& own) const {
  const binned_column& column = layout_.columns[index];
  if (setup_.uses_feature[column.feature] == 0) return;
  const auto search_side = [&](std::size_t side, const sums* cells) {
    const std::size_t node = 2 * pair + side;
    if (node_features_.empty() ||
        node_features_[node * layout_.columns.size() + column.feature] != 0)
      search_column(cells, static_cast<std::uint32_t>(index), column, setup_.rules,
                    batch_[pair].ranges[side], own.found[node]);
  };
  search_side(0, built);
  if (batch_[pair].sibling_slot == sibling_pair::none || !must_subtract_) return;
  std::array<sums, byte_bins> unkept;
  sums* parent = cell_in(batch_[pair].sibling_slot, column.first_cell);
  sums* sibling = is_kept_ || column.cells() > unkept.size() ? parent : unkept.data();
  std::transform(parent, parent + column.cells(), built, sibling, std::minus());
  search_side(1, sibling);
}

void cpu_histograms::export_built(std::span<const index_range> columns, sums* out) {
  run([&](portion done, const sums* cells) {
    const index_range built = layout_.cells_of(done.columns);
    for (const index_range owned : columns) {
      const index_range part = layout_.cells_of(owned);
      const index_range both{std::max(part.begin, built.begin), std::min(part.end, built.end)};
      if (both.begin < both.end)
        std::copy_n(
            cells + (both.begin - built.begin), both.size(),
            out + part.begin * batch_.size() + done.pair * part.size() + (both.begin - part.begin));
    }
  });
}

void cpu_histograms::import_built(index_range columns, std::span<const sums* const> parts) {
  std::vector<const sums*> of_pair(parts.begin(), parts.end());
  for (std::size_t pair = 0; pair < batch_.size(); ++pair) {
    add_joints({pair, columns}, of_pair);
    for (const sums*& part : of_pair) part += layout_.cells_of(columns).size();
  }
}

std::vector<found_split> cpu_histograms::search(std::span<const std::uint8_t> node_features) {
  node_features_ = node_features;
  std::vector<found_split> best(2 * batch_.size());
  for (const std::unique_ptr<workspace>& each : workspaces_) each->found = best;
  run({});
  for (const std::unique_ptr<workspace>& each : workspaces_)
    for (std::size_t i = 0; i < best.size(); ++i)
      if (each->found[i].best.beats(best[i].best)) best[i] = std::move(each->found[i]);
  return best;
}

std::vector<sums> cpu_histograms::read(std::int32_t slot) {
  return {cell_in(slot, 0), cell_in(slot + 1, 0)};
}

}  // namespace twinfold::trees
