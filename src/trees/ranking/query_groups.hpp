// Each query's rows side by side on one rank, wherever they lay.
#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "trees/train/cpu/workers.hpp"
#include "trees/train/row_shuffle.hpp"
#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

class query_groups {
 public:
  /// `rows` are on the host. A query's rows are in the order of their `hashes`, where those are
  /// given, which are left by arrival. Throws input_error where its rows differ in weight.
  query_groups(const workers& threads, const examples& rows, std::vector<std::uint64_t>& hashes,
               communicator& ranks);

  const row_shuffle& shuffle() const { return shuffle_; }
  std::size_t count() const { return weights_.size(); }
  std::size_t rows() const { return order_.size(); }
  float weight(std::size_t query) const { return weights_[query]; }
  std::span<const float> relevance(std::size_t query) const { return part_of(query, relevance_); }
  /// Where its rows are among those that `shuffle` brings here.
  std::span<const std::uint32_t> arrivals(std::size_t query) const {
    return part_of(query, order_);
  }

  /// The same for all queries, end to end, and where each one starts there.
  std::span<const float> relevance() const { return relevance_; }
  std::span<const std::uint32_t> arrivals() const { return order_; }
  std::span<const std::size_t> starts() const { return starts_; }

  /// Calls task(query, worker_index) for each.
  void for_each(const workers& threads, auto&& task) const {
    constexpr std::size_t rows_per_task = 2048;
    const auto first_from = [&](std::size_t row) {
      return static_cast<std::size_t>(std::ranges::lower_bound(starts_, std::min(row, rows())) -
                                      starts_.begin());
    };
    threads.for_each(detail::divide_up(rows(), rows_per_task),
                     [&](std::size_t part, std::size_t worker_index) {
                       const std::size_t end = first_from((part + 1) * rows_per_task);
                       for (auto query = first_from(part * rows_per_task); query < end; ++query)
                         task(query, worker_index);
                     });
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
