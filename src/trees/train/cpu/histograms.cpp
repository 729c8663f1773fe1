#include "trees/train/cpu/histograms.hpp"

#include <algorithm>

#include "trees/train/cpu/search.hpp"

namespace twinfold::trees {
namespace {

constexpr std::size_t block_cells = std::size_t{block_features} * most_bins;
/// Fewer rows than this are not worth a partial histogram of their own.
constexpr std::size_t least_piece_rows = 4096;
constexpr std::size_t pieces_per_thread = 3;
constexpr std::size_t joint_features = 4;

void add_up(std::span<const sums* const> parts, std::size_t offset, sums* into) {
  std::copy_n(parts[0] + offset, most_bins, into);
  for (const sums* part : parts.subspan(1))
    for (unsigned bin = 0; bin < most_bins; ++bin) into[bin] = into[bin] + part[offset + bin];
}

}  // namespace

cpu_histograms::cpu_histograms(const workers& threads, const binned_matrix& matrix,
                               const row_lists& lists, const backend_setup& setup)
    : threads_(threads),
      matrix_(matrix),
      lists_(lists),
      bins_(setup.bins),
      slots_(setup.slots * bins_.size() * most_bins),
      partials_(2 * pieces_per_thread * threads.size() * block_cells),
      workspaces_(threads.size()) {
  for (std::unique_ptr<worker_index>& each : workspaces_)
    each = std::make_unique_for_overwrite<worker_index>();
}

void cpu_histograms::start_tree(const tree_setup& setup, const gradient* gradients,
                                bool is_sampled) {
  is_sampled_ = is_sampled;
  setup_ = setup;
  gradients_ = gradients;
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
  const std::size_t blocks = detail::divide_up(bins_.size(), block_features);
  std::vector<std::size_t> rows(batch_.size());
  std::size_t work = 0;
  for (std::size_t shard = 0; shard < shards; ++shard)
    for (std::size_t pair = 0; pair < batch_.size(); ++pair)
      rows[pair] += lists_.of(batch_[pair].node, shard).offsets.size();
  for (const std::size_t count : rows) work += count * blocks;
  const std::size_t shares = threads_.size() == 1 ? 1 : pieces_per_thread * threads_.size();
  const std::size_t share = std::max(least_piece_rows, detail::divide_up(work, shares));

  pieces_.clear();
  joints_.clear();
  sums* partial = partials_.data();
  for (std::size_t pair = 0; pair < batch_.size(); ++pair)
    for (std::size_t first = 0; first < bins_.size(); first += block_features) {
      const portion whole{pair, {first, std::min(bins_.size(), first + block_features)}};
      const std::size_t count = std::min(shards, detail::divide_up(rows[pair], share));
      if (count <= 1) {
        pieces_.push_back({whole, 0, shards, rows[pair], nullptr});
        continue;
      }
      std::vector<const sums*> parts;
      for (std::size_t i = 0; i < count; ++i, partial += block_cells) {
        pieces_.push_back(
            {whole, shards * i / count, shards * (i + 1) / count, rows[pair] / count, partial});
        parts.push_back(partial);
      }
      add_joints(whole, parts);
    }
  std::ranges::stable_sort(pieces_, std::greater(), &piece::rows);
}

void cpu_histograms::add_joints(portion whole, std::span<const sums* const> parts) {
  const auto [begin, end] = whole.features;
  for (std::size_t first = begin; first < end; first += joint_features) {
    joint& made = joints_.emplace_back(
        joint{{whole.pair, {first, std::min(end, first + joint_features)}}, {}});
    for (const sums* part : parts) made.parts.push_back(part + (first - begin) * most_bins);
  }
}

void cpu_histograms::run(const cell_finder& destination) {
  const auto cells_for = [&](portion of, sums* partial, worker_index& own) {
    feature_cells cells = {};
    for (std::size_t i = 0; i < of.features.size(); ++i) {
      const std::size_t feature = of.features.begin + i;
      cells[i] = partial != nullptr ? partial + i * most_bins
                 : destination      ? destination(of.pair, feature)
                 : is_kept_         ? cells_of(batch_[of.pair].slot, feature)
                                    : &own.unkept[i * most_bins];
    }
    return cells;
  };
  threads_.for_each(pieces_.size(), [&](std::size_t index, std::size_t worker_number) {
    const piece& work = pieces_[index];
    worker_index& own = *workspaces_[worker_number];
    const feature_cells cells = cells_for(work.of, work.partial, own);
    own.tile.build({matrix_.block(work.of.features.begin / block_features), gradients_,
                    setup_.scale, is_sampled_, work.of.features.size(), cells},
                   lists_, batch_[work.of.pair].node, work.first_shard, work.end_shard);
    if (work.partial == nullptr && !destination) subtract_and_search(work.of, cells, own);
  });
  threads_.for_each(joints_.size(), [&](std::size_t index, std::size_t worker_number) {
    const joint& work = joints_[index];
    worker_index& own = *workspaces_[worker_number];
    const feature_cells cells = cells_for(work.of, nullptr, own);
    for (std::size_t i = 0; i < work.of.features.size(); ++i)
      add_up(work.parts, i * most_bins, cells[i]);
    if (!destination) subtract_and_search(work.of, cells, own);
  });
  pieces_.clear();
  joints_.clear();
}

void cpu_histograms::subtract_and_search(portion done, const feature_cells& built,
                                         worker_index& own) const {
  const std::int32_t sibling_slot = batch_[done.pair].sibling_slot;
  std::array<sums, most_bins> unkept;
  for (std::size_t i = 0; i < done.features.size(); ++i) {
    const auto feature = static_cast<std::uint32_t>(done.features.begin + i);
    if (setup_.uses_feature[feature] == 0) continue;
    search_feature(built[i], feature, bins_[feature], setup_.rules, own.found[2 * done.pair]);
    if (sibling_slot == sibling_pair::none || !must_subtract_) continue;
    sums* parent = cells_of(sibling_slot, feature);
    sums* sibling = is_kept_ ? parent : unkept.data();
    for (unsigned bin = 0; bin < most_bins; ++bin) sibling[bin] = parent[bin] - built[i][bin];
    search_feature(sibling, feature, bins_[feature], setup_.rules, own.found[2 * done.pair + 1]);
  }
}

void cpu_histograms::export_built(std::span<const feature_range> ranges, sums* out) {
  run([&](std::size_t pair, std::size_t feature) {
    const feature_range range = *std::ranges::upper_bound(ranges, feature, {}, &feature_range::end);
    return out +
           (range.begin * batch_.size() + pair * range.size() + feature - range.begin) * most_bins;
  });
}

void cpu_histograms::import_built(feature_range features, std::span<const sums* const> parts) {
  std::vector<const sums*> of_pair(parts.begin(), parts.end());
  for (std::size_t pair = 0; pair < batch_.size(); ++pair) {
    add_joints({pair, features}, of_pair);
    for (const sums*& part : of_pair) part += features.size() * most_bins;
  }
}

std::vector<split> cpu_histograms::search() {
  std::vector<split> best(2 * batch_.size());
  for (const std::unique_ptr<worker_index>& each : workspaces_) each->found = best;
  run({});
  for (const std::unique_ptr<worker_index>& each : workspaces_)
    for (std::size_t i = 0; i < best.size(); ++i)
      if (each->found[i].best.beats(best[i].best)) best[i] = each->found[i];
  return best;
}

std::vector<sums> cpu_histograms::read(std::int32_t slot) {
  return {cells_of(slot, 0), cells_of(slot + 1, 0)};
}

}  // namespace twinfold::trees
