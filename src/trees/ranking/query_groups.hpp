// Each query's rows side by side on one rank, wherever they lay.
#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "trees/train/row_shuffle.hpp"
#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

class query_groups {
 public:
  /// `rows` are on the host. A query's rows are in the order of their `hashes`, where those are
  /// given, which are left by arrival. Throws input_error where its rows differ in weight.
  query_groups(const examples& rows, std::vector<std::uint64_t>& hashes, communicator& ranks);

  const row_shuffle& shuffle() const { return shuffle_; }
  std::size_t count() const { return weights_.size(); }
  std::size_t rows() const { return order_.size(); }
  float weight(std::size_t query) const { return weights_[query]; }
  std::span<const float> relevance(std::size_t query) const { return part_of(query, relevance_); }
  /// Where its rows are among those that `shuffle` brings here.
  std::span<const std::uint32_t> arrivals(std::size_t query) const {
    return part_of(query, order_);
  }

  /// Picks a query's values out of those that have arrived.
  void gather(std::size_t query, std::span<const float> arrived, std::vector<float>& own) const;

 private:
  template <class T>
  std::span<const T> part_of(std::size_t query, const std::vector<T>& grouped) const {
    return std::span(grouped).subspan(starts_[query], starts_[query + 1] - starts_[query]);
  }

  row_shuffle shuffle_;
  std::vector<std::uint32_t> order_;
  std::vector<std::size_t> starts_;
  std::vector<float> weights_;
  std::vector<float> relevance_;
};

/// The places of a query's rows, from the highest value down. Equals keep their order.
void order_downwards(std::span<const float> values, std::vector<std::uint64_t>& places);

}  // namespace twinfold::trees
