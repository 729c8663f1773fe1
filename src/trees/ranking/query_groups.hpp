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
  /// given. Throws input_error where they differ in weight.
  query_groups(const examples& rows, std::vector<std::uint64_t> hashes, communicator& ranks);

  std::size_t count() const { return weights_.size(); }
  float weight(std::size_t query) const { return weights_[query]; }
  /// The rest are by place in the grouped order.
  const std::vector<float>& relevance() const { return relevance_; }
  /// One query's part of such values.
  auto of(std::size_t query, auto& grouped) const {
    return std::span(grouped).subspan(starts_[query], starts_[query + 1] - starts_[query]);
  }

  template <class T>
  std::vector<T> grouped(std::vector<T> by_row) const {
    return in_order(shuffle_.send(std::move(by_row)));
  }

  template <class T>
  std::vector<T> by_row(const std::vector<T>& grouped) const {
    std::vector<T> arrived(order_.size());
    for (std::size_t place = 0; place < order_.size(); ++place)
      arrived[order_[place]] = grouped[place];
    return shuffle_.send_back(std::move(arrived));
  }

 private:
  template <class T>
  std::vector<T> in_order(const std::vector<T>& arrived) const {
    std::vector<T> sorted(order_.size());
    for (std::size_t place = 0; place < order_.size(); ++place)
      sorted[place] = arrived[order_[place]];
    return sorted;
  }

  row_shuffle shuffle_;
  std::vector<std::size_t> order_;
  std::vector<std::size_t> starts_;
  std::vector<float> weights_;
  std::vector<float> relevance_;
};

/// The places of a query's rows, from the highest margin down. Equals keep their order.
void order_by_margin(std::span<const float> margins, std::vector<std::uint64_t>& places);

}  // namespace twinfold::trees
