#include "trees/train/synchroniser.hpp"

#include <vector>

#include "core/memory.hpp"

namespace twinfold::trees {
namespace {

class local_synchroniser final : public synchroniser {
  void complete(histograms& built, std::size_t /*pairs*/) override { built.subtract(); }
  void agree(std::span<split> /*found*/) override {}
};

class distributed_synchroniser final : public synchroniser {
 public:
  distributed_synchroniser(communicator& ranks, std::size_t features)
      : ranks_(ranks), me_(ranks.rank()), count_(ranks.size()), features_(features) {
    for (std::size_t rank = 0; rank < count_; ++rank)
      owned_.push_back({features * rank / count_, features * (rank + 1) / count_});
  }

  void complete(histograms& built, std::size_t pairs) override {
    const std::size_t per_feature = pairs * most_bins;
    const std::size_t own_cells = owned_[me_].size() * per_feature;
    sums* exported = room_for(features_ * per_feature + (count_ - 1) * own_cells);
    sums* arrivals = exported + features_ * per_feature;
    built.export_built(owned_, exported);

    std::vector<std::span<const std::byte>> to(count_);
    std::vector<std::span<std::byte>> from(count_);
    std::vector<const sums*> parts = {exported + owned_[me_].begin * per_feature};
    for (std::size_t rank = 0; rank < count_; ++rank) {
      if (rank == me_) continue;
      to[rank] = as_bytes(std::span(exported + owned_[rank].begin * per_feature,
                                    owned_[rank].size() * per_feature));
      from[rank] = as_writable_bytes(std::span(arrivals, own_cells));
      parts.push_back(arrivals);
      arrivals += own_cells;
    }
    ranks_.exchange(to, from);
    built.import_built(owned_[me_], parts);
    built.subtract();
  }

  void agree(std::span<split> found) override {
    std::vector<split> all(count_ * found.size());
    std::vector<std::span<std::byte>> from(count_);
    for (std::size_t rank = 0; rank < count_; ++rank)
      from[rank] = as_writable_bytes(std::span(all).subspan(rank * found.size(), found.size()));
    ranks_.exchange(std::vector(count_, as_bytes(found)), from);
    for (std::size_t i = 0; i < all.size(); ++i)
      if (split& kept = found[i % found.size()]; all[i].best.beats(kept.best)) kept = all[i];
  }

 private:
  sums* room_for(std::size_t cells) {
    if (buffer_.size() < cells * sizeof(sums)) buffer_ = detail::mapped_pages(cells * sizeof(sums));
    return reinterpret_cast<sums*>(buffer_.data());
  }

  communicator& ranks_;
  std::size_t me_;
  std::size_t count_;
  std::size_t features_;
  std::vector<feature_range> owned_;
  detail::mapped_pages buffer_;
};

}  // namespace

std::unique_ptr<synchroniser> make_local_synchroniser() {
  return std::make_unique<local_synchroniser>();
}

std::unique_ptr<synchroniser> make_distributed_synchroniser(communicator& ranks,
                                                            std::size_t features) {
  return std::make_unique<distributed_synchroniser>(ranks, features);
}

}  // namespace twinfold::trees
