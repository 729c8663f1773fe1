#include "trees/train/synchroniser.hpp"

#include <algorithm>
#include <vector>

#include "cluster/collectives.hpp"
#include "core/memory.hpp"

namespace twinfold::trees {
namespace {

class local_synchroniser final : public synchroniser {
  void complete(histograms& built, std::size_t /*pairs*/) override { built.subtract(); }
  void agree(std::span<found_split> /*found*/) override {}
};

class distributed_synchroniser final : public synchroniser {
 public:
  distributed_synchroniser(communicator& ranks, const bin_layout& layout)
      : ranks_(ranks), me_(ranks.rank()), count_(ranks.size()), layout_(layout) {
    const auto start = [&](std::size_t rank) -> std::size_t {
      return std::ranges::lower_bound(layout.columns, layout.cells() * rank / count_, {},
                                      &binned_column::first_cell) -
             layout.columns.begin();
    };
    for (std::size_t rank = 0; rank < count_; ++rank)
      owned_.push_back({start(rank), start(rank + 1)});
  }

  void complete(histograms& built, std::size_t pairs) override {
    const auto part_of = [&](sums* exported, std::size_t rank) {
      const index_range cells = layout_.cells_of(owned_[rank]);
      return std::span(exported + cells.begin * pairs, cells.size() * pairs);
    };
    const std::size_t own_cells = layout_.cells_of(owned_[me_]).size() * pairs;
    sums* exported = room_for(layout_.cells() * pairs + (count_ - 1) * own_cells);
    sums* arrivals = exported + layout_.cells() * pairs;
    built.export_built(owned_, exported);

    std::vector<std::span<const std::byte>> to(count_);
    std::vector<std::span<std::byte>> from(count_);
    std::vector<const sums*> parts = {part_of(exported, me_).data()};
    for (std::size_t rank = 0; rank < count_; ++rank) {
      if (rank == me_) continue;
      to[rank] = as_bytes(part_of(exported, rank));
      from[rank] = as_writable_bytes(std::span(arrivals, own_cells));
      parts.push_back(arrivals);
      arrivals += own_cells;
    }
    ranks_.exchange(to, from);
    built.import_built(owned_[me_], parts);
    built.subtract();
  }

  void agree(std::span<found_split> found) override {
    const std::vector<split> own(found.begin(), found.end());
    std::vector<split> all(count_ * own.size());
    std::vector<std::span<std::byte>> from(count_);
    for (std::size_t rank = 0; rank < count_; ++rank)
      from[rank] = as_writable_bytes(std::span(all).subspan(rank * own.size(), own.size()));
    ranks_.exchange(std::vector(count_, as_bytes(std::span(own))), from);
    for (std::size_t i = 0; i < all.size(); ++i)
      if (found_split& kept = found[i % own.size()]; all[i].best.beats(kept.best)) kept = {all[i]};
    if (std::ranges::any_of(found, [&](const split& each) {
          return each.best.exists() && layout_.columns[each.best.column].is_categorical;
        }))
      share_listed_bins(found);
  }

 private:
  /// Only the rank whose split has won still holds its list.
  void share_listed_bins(std::span<found_split> found) {
    std::vector<std::vector<std::uint32_t>> own;
    for (found_split& each : found) own.push_back(std::move(each.listed_bins));
    for (auto& lists : detail::gather_values(ranks_, own))
      for (std::size_t i = 0; i < found.size(); ++i)
        if (!lists[i].empty()) found[i].listed_bins = std::move(lists[i]);
  }

  sums* room_for(std::size_t cells) {
    if (buffer_.size() < cells * sizeof(sums)) buffer_ = detail::mapped_pages(cells * sizeof(sums));
    return reinterpret_cast<sums*>(buffer_.data());
  }

  communicator& ranks_;
  std::size_t me_;
  std::size_t count_;
  const bin_layout& layout_;
  std::vector<index_range> owned_;
  detail::mapped_pages buffer_;
};

}  // namespace

std::unique_ptr<synchroniser> make_local_synchroniser() {
  return std::make_unique<local_synchroniser>();
}

std::unique_ptr<synchroniser> make_distributed_synchroniser(communicator& ranks,
                                                            const bin_layout& layout) {
  return std::make_unique<distributed_synchroniser>(ranks, layout);
}

}  // namespace twinfold::trees
