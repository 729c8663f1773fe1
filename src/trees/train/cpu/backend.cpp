#include "trees/train/backend.hpp"

#include <algorithm>
#include <atomic>

#include "trees/ranking/lambda_gradients.hpp"
#include "trees/train/cpu/histograms.hpp"
#include "trees/train/cpu/reductions.hpp"
#include "trees/train/cpu/vector_loops.hpp"

namespace twinfold::trees {
namespace {

class cpu_backend final : public backend {
 public:
  cpu_backend(const executor& on, const backend_setup& setup)
      : threads_(on),
        count_(setup.rows.targets.size()),
        margins_(count_ * setup.outputs),
        log_totals_(setup.goal == objective::softmax ? count_ : 0),
        gradients_(count_),
        rows_{setup.goal,
              setup.outputs,
              count_,
              setup.rows.targets.data(),
              setup.rows.weights.empty() ? nullptr : setup.rows.weights.data(),
              margins_.data(),
              log_totals_.data()},
        matrix_(threads_, setup),
        lists_(threads_, matrix_, count_),
        histograms_(threads_, matrix_, lists_, gradients_.data(), setup.slots) {}

  trees::histograms& histograms() override { return histograms_; }

  largest_terms largest(quantity of) override {
    return largest_of_terms(threads_, count_, [&](std::size_t row) { return term(of, row); });
  }

  sums sum(quantity of, fixed_scale scale) override {
    return sum_of_terms(threads_, count_, scale, [&](std::size_t row) { return term(of, row); });
  }

  void fill_margins(std::span<const float> values) override {
    for (std::size_t output = 0; output < values.size(); ++output)
      std::fill_n(rows_.margins + output * count_, count_, values[output]);
  }

  void set_margins(std::span<const float> values) override {
    std::ranges::copy(values, rows_.margins);
  }

  std::span<const float> margins(std::vector<float>& /*copy*/) override {
    return {rows_.margins, count_ * rows_.outputs};
  }

  std::vector<std::uint64_t> hash_rows() override {
    const bin_layout& layout = matrix_.layout();
    std::vector<std::uint64_t> hashes(count_);
    threads_.for_ranges(count_, [&](std::size_t row, std::size_t end) {
      for (; row < end; ++row) {
        row_hash hash;
        const auto add_dense = [&](const auto& bins) {
          for (std::size_t i = bins.columns().begin; i < bins.columns().end; ++i)
            hash.add(layout.columns[i], bins.column(i)[row]);
        };
        add_dense(matrix_.narrow());
        add_dense(matrix_.wide());
        if (matrix_.is_sparse()) hash.add(matrix_.listed(), row, layout.edges.data());
        hashes[row] = hash.with(rows_.targets[row], rows_.weight(row));
      }
    });
    return hashes;
  }

  void set_sample_keys(std::vector<std::uint64_t> keys) override { sample_keys_ = std::move(keys); }

  largest_terms compute_gradients(output_loss loss, row_sample sample) override {
    return write_sampled(sample, [&](std::size_t begin, std::size_t end) {
      write_gradients(rows_, loss, {begin, end}, gradients_.data());
    });
  }

  largest_terms compute_lambdas(lambda_gradients& pairs, unsigned round,
                                row_sample sample) override {
    pairs.find({rows_.margins, count_}, round, gradients_.data());
    return write_sampled(sample, [](std::size_t, std::size_t) {});
  }

  largest_terms set_gradients(std::span<const gradient> given, row_sample sample) override {
    return write_sampled(sample, [&](std::size_t begin, std::size_t end) {
      std::ranges::copy(given.subspan(begin, end - begin), gradients_.data() + begin);
    });
  }

  void start_tree(const tree_setup& setup) override {
    output_ = setup.output;
    scale_ = setup.scale;
    histograms_.start_tree(setup, !sample_keys_.empty());
  }

  void partition(const binned_tree& tree, std::span<const std::int32_t> parents) override {
    lists_.partition(tree, parents);
  }

  std::vector<std::int64_t> weigh_residuals(const binned_tree& /*tree*/,
                                            std::span<const residual_search> searches,
                                            unsigned shift) override {
    std::vector<std::int64_t> weights(searches.size() * residual_search::places);
    threads_.for_each(lists_.shards(), [&](std::size_t shard, std::size_t) {
      for (std::size_t i = 0; i < searches.size(); ++i)
        weigh_in(lists_.of(searches[i].leaf, shard), searches[i], shift,
                 &weights[i * residual_search::places]);
    });
    return weights;
  }

  void finish_tree(const binned_tree& tree) override {
    lists_.finish_tree(tree, rows_.margins + output_ * count_);
  }

 private:
  real_pair term(const quantity& of, std::size_t row) const {
    return of.term(rows_, gradients_.data(), row);
  }

  largest_terms write_sampled(row_sample sample, auto&& write) {
    if (!sample_keys_.empty()) sample.keys = sample_keys_.data();
    return largest_of_ranges(threads_, count_, [&](std::size_t begin, std::size_t end) {
      write(begin, end);
      return sample_gradients(sample, {begin, end}, gradients_.data());
    });
  }

  void weigh_in(row_list rows, const residual_search search, unsigned shift,
                std::int64_t* shared) const {
    constexpr std::size_t rows_worth_own_sums = 96;
    const auto for_each_place = [&](auto&& add) {
      for (const std::size_t offset : rows.offsets) {
        const std::size_t row = rows.first + offset;
        const int place = search.place_of(rows_.targets[row] - rows_.margin(row, output_), shift);
        if (place >= 0) add(place, scale_.fix({0, gradients_.data()[row].h}).h);
      }
    };
    const auto add_shared = [&](std::size_t place, std::int64_t weight) {
      std::atomic_ref(shared[place]).fetch_add(weight, std::memory_order_relaxed);
    };
    if (rows.offsets.size() < rows_worth_own_sums) return for_each_place(add_shared);
    std::array<std::int64_t, residual_search::places> own = {};
    for_each_place([&](std::size_t place, std::int64_t weight) { own[place] += weight; });
    for (std::size_t place = 0; place < own.size(); ++place)
      if (own[place] != 0) add_shared(place, own[place]);
  }

  workers threads_;
  std::size_t count_;
  large_array<float> margins_;
  large_array<double> log_totals_;
  large_array<gradient> gradients_;
  scored_rows rows_;
  std::vector<std::uint64_t> sample_keys_;
  binned_matrix matrix_;
  row_lists lists_;
  cpu_histograms histograms_;
  std::uint32_t output_ = 0;
  fixed_scale scale_;
};

}  // namespace

std::unique_ptr<backend> make_cpu_backend(const executor& on, const backend_setup& setup) {
  return std::make_unique<cpu_backend>(on, setup);
}

}  // namespace twinfold::trees
