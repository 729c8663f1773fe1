// One radix sort ranks the rows of all queries, with the query's number above each margin, and the
// kernels have threads for each row; so the queries' sizes matter little. A pair among the top rows
// is compared twice, once for each of its rows, which keeps the CPU's order of the additions.
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "trees/data/sorted_column.hpp"
#include "trees/gpu/transfer.hpp"
#include "trees/ranking/lambda_gradients.hpp"
#include "trees/train/gpu/device_rows.cuh"

namespace twinfold::trees {
namespace {

/// All arrays but `margins` and `found`, which are by arrival, have the queries end to end.
struct ranking_task {
  lambda_rule rule;
  std::size_t rows;
  const std::uint32_t* query_at;
  const std::size_t* starts;
  const query_constants* constants;
  const std::uint32_t* arrivals;
  const float* relevance;
  const double* discounts;
  double* columns;
  const float* margins = nullptr;
  gradient* found = nullptr;
  const std::uint32_t* order = nullptr;  ///< Where in those arrays each ranked row is.

  __device__ ranked_query ranked(std::size_t query) const {
    return {columns + ranked_query::columns * starts[query], starts[query + 1] - starts[query]};
  }
};

/// One place of one query.
struct query_place {
  __device__ query_place(const ranking_task& task, std::size_t at)
      : start(task.starts[task.query_at[at]]),
        place(at - start),
        query(task.ranked(task.query_at[at])),
        constants(task.constants[task.query_at[at]]) {}

  std::size_t start;
  std::size_t place;
  ranked_query query;
  const query_constants& constants;
};

/// Of a top row's pairs with the rows after it.
struct top_total {
  real_pair derivatives;
  double pull;
};

__global__ void make_rank_keys(ranking_task task, std::uint64_t* keys, std::uint32_t* order) {
  const std::size_t at = gpu::thread_index();
  if (at >= task.rows) return;
  keys[at] = std::uint64_t{task.query_at[at]} << 32 | ~key_of(task.margins[task.arrivals[at]]);
  order[at] = static_cast<std::uint32_t>(at);
}

/// `places`, which may be null, gets the inverse of the order within each query.
__global__ void describe_ranked(ranking_task task, std::uint32_t* places) {
  const std::size_t at = gpu::thread_index();
  if (at >= task.rows) return;
  const query_place own(task, at);
  const std::uint32_t row = task.order[at];
  const float margin = task.margins[task.arrivals[row]];
  task.rule.describe(own.query, own.place, margin, task.relevance[row],
                     task.discounts[own.place] * own.constants.metric_unit);
  own.query.odds[own.place] = odds_of(margin, task.margins[task.arrivals[task.order[own.start]]]);
  if (places != nullptr) places[row] = static_cast<std::uint32_t>(own.place);
}

__global__ void set_map_worths(ranking_task task, std::size_t queries) {
  if (const std::size_t query = gpu::thread_index(); query < queries)
    task.ranked(query).set_map_worths(task.constants[query].metric_unit);
}

/// `pair_lanes` threads for each row.
__global__ void compare_with_later(ranking_task task, top_total* totals) {
  const std::size_t at = gpu::thread_index() / pair_lanes;
  if (at >= task.rows) return;
  const query_place own(task, at);
  if (own.place >= task.rule.pairs_per_row) return;
  const auto lanes =
      cooperative_groups::tiled_partition<pair_lanes>(cooperative_groups::this_thread_block());
  const pair_rule rule = task.rule.for_pairs_of(own.query);
  const pair_member early = own.query.as_early(own.place);
  top_total part = {};
#pragma unroll 2
  for (std::size_t i = own.place + 1 + lanes.thread_rank(); i < own.query.size; i += pair_lanes) {
    const real_pair term = rule.compare(early, own.query.as_late(i));
    part = {{part.derivatives.g + term.g, part.derivatives.h + term.h}, part.pull + fabs(term.g)};
  }
  const auto total = [&](double mine) {
    double sum = 0;
    for (unsigned lane = 0; lane < pair_lanes; ++lane) sum += lanes.shfl(mine, lane);
    return sum;
  };
  const top_total all{{total(part.derivatives.g), total(part.derivatives.h)}, total(part.pull)};
  if (lanes.thread_rank() == 0) totals[at] = all;
}

__global__ void finish_top(ranking_task task, const top_total* totals) {
  const std::size_t at = gpu::thread_index();
  if (at >= task.rows) return;
  const query_place own(task, at);
  const pair_rule rule = task.rule.for_pairs_of(own.query);
  const pair_member late = own.query.as_late(own.place);
  const std::size_t top = smaller(task.rule.pairs_per_row, own.query.size);
  real_pair sum;
  double pull = 0;
  for (std::size_t i = 0; i < top; ++i) {
    pull += totals[own.start + i].pull;
    if (i >= own.place) continue;
    const real_pair term = rule.compare(own.query.as_early(i), late);
    sum = {sum.g - term.g, sum.h + term.h};
  }
  if (own.place < top) sum = {sum.g + totals[at].derivatives.g, sum.h + totals[at].derivatives.h};
  task.found[task.arrivals[task.order[at]]] =
      scaled(sum, task.rule.factor_for_top(own.constants, pull));
}

__global__ void compare_drawn(ranking_task task, std::uint64_t salt,
                              const std::uint32_t* by_relevance, const std::uint32_t* places,
                              sums* totals) {
  const std::size_t at = gpu::thread_index();
  if (at >= task.rows) return;
  const query_place own(task, at);
  const std::uint32_t* rows = by_relevance + own.start;
  const float* relevance = task.relevance + own.start;
  const auto equals = thrust::equal_range(
      thrust::seq, rows, rows + own.query.size, rows[own.place],
      [&](std::uint32_t a, std::uint32_t b) { return relevance[a] > relevance[b]; });
  const pair_drawer drawer{task.rule, own.query, own.constants, salt, rows, places + own.start};
  drawer.draw(own.place,
              {static_cast<std::size_t>(equals.first - rows),
               static_cast<std::size_t>(equals.second - rows)},
              [&](std::size_t place, sums term) { atomic_add(totals + own.start + place, term); });
}

__global__ void finish_drawn(ranking_task task, const sums* totals) {
  if (const std::size_t at = gpu::thread_index(); at < task.rows)
    task.found[task.arrivals[task.order[at]]] =
        scaled(totals[at], task.rule.factor_for_draws(task.constants[task.query_at[at]]));
}

std::vector<std::uint32_t> query_of_each(const query_groups& groups) {
  std::vector<std::uint32_t> queries;
  queries.reserve(groups.rows());
  for (std::uint32_t query = 0; query < groups.count(); ++query)
    queries.resize(groups.starts()[query + 1], query);
  return queries;
}

class gpu_lambdas final : public lambda_gradients {
 public:
  gpu_lambdas(cudaStream_t stream, const lambda_plan& plan)
      : stream_(stream),
        shuffle_(plan.groups.shuffle()),
        seed_(plan.seed),
        queries_(plan.groups.count()),
        task_{plan.rule,
              plan.groups.rows(),
              query_at_.assign(query_of_each(plan.groups), stream),
              starts_.assign(plan.groups.starts(), stream),
              constants_.assign(plan.queries, stream),
              arrivals_.assign(plan.groups.arrivals(), stream),
              relevance_.assign(plan.groups.relevance(), stream),
              discounts_.assign(plan.discounts, stream),
              columns_.reserve_exactly(ranked_query::columns * plan.groups.rows())} {
    by_relevance_.assign(plan.by_relevance, stream);
    places_.reserve_exactly(plan.by_relevance.size());
  }

  void find(std::span<const float> margins, unsigned round, gradient* found) override {
    if (shuffle_.is_local()) return find_by_arrival(margins.data(), round, found);
    owned_margins_.assign(shuffle_.send(download_all(margins.data(), margins.size(), stream_)),
                          stream_);
    find_by_arrival(owned_margins_.data(), round, owned_gradients_.reserve_exactly(task_.rows));
    upload<gradient>(found,
                     shuffle_.send_back(download_all(owned_gradients_.data(), task_.rows, stream_)),
                     stream_);
  }

 private:
  void launch(auto* kernel, std::size_t threads, const auto&... arguments) {
    gpu::check(gpu::launch(kernel, threads, stream_, task_, arguments...), "compare pairs of rows");
  }

  void find_by_arrival(const float* margins, unsigned round, gradient* found) {
    const std::size_t rows = task_.rows;
    if (rows == 0) return;
    task_.margins = margins;
    task_.found = found;
    rank();
    launch(describe_ranked, rows, task_.rule.draws_pairs ? places_.data() : nullptr);
    if (task_.rule.goal == objective::rank_map) launch(set_map_worths, queries_, queries_);
    if (task_.rule.draws_pairs) {
      launch(compare_drawn, rows, salt_of_draws(seed_, round), by_relevance_.data(), places_.data(),
             drawn_totals_.zeroed(rows, stream_));
      launch(finish_drawn, rows, drawn_totals_.data());
    } else {
      launch(compare_with_later, rows * pair_lanes, top_totals_.reserve_exactly(rows));
      launch(finish_top, rows, top_totals_.data());
    }
  }

  void rank() {
    const std::size_t rows = task_.rows;
    // The columns are not filled until the keys have served.
    auto* room = reinterpret_cast<std::uint64_t*>(task_.columns);
    cub::DoubleBuffer<std::uint64_t> keys(room, room + rows);
    std::uint32_t* orders = orders_.reserve_exactly(2 * rows);
    cub::DoubleBuffer<std::uint32_t> order(orders, orders + rows);
    launch(make_rank_keys, rows, keys.Current(), order.Current());
    const int bits = 32 + static_cast<int>(std::bit_width(queries_ - 1));
    gpu::with_scratch(scratch_, "rank the rows", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, order, rows, 0, bits, stream_);
    });
    task_.order = order.Current();
  }

  cudaStream_t stream_;
  gpu::device_array<std::uint32_t> query_at_{stream_};
  gpu::device_array<std::size_t> starts_{stream_};
  gpu::device_array<query_constants> constants_{stream_};
  gpu::device_array<std::uint32_t> arrivals_{stream_};
  gpu::device_array<float> relevance_{stream_};
  gpu::device_array<double> discounts_{stream_};
  gpu::device_array<double> columns_{stream_};
  gpu::device_array<std::uint32_t> by_relevance_{stream_};
  gpu::device_array<std::uint32_t> places_{stream_};
  gpu::device_array<std::uint32_t> orders_{stream_};
  gpu::device_array<char> scratch_{stream_};
  gpu::device_array<top_total> top_totals_{stream_};
  gpu::device_array<sums> drawn_totals_{stream_};
  gpu::device_array<float> owned_margins_{stream_};
  gpu::device_array<gradient> owned_gradients_{stream_};

  row_shuffle shuffle_;
  std::uint64_t seed_;
  std::size_t queries_;
  ranking_task task_;
};

}  // namespace

std::unique_ptr<lambda_gradients> make_gpu_lambdas(const executor& on, const lambda_plan& plan) {
  return std::make_unique<gpu_lambdas>(on.stream(), plan);
}

}  // namespace twinfold::trees
