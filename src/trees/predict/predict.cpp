#include "twinfold/trees/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "trees/data/check_sparse.hpp"
#include "trees/predict/predict_rows.hpp"
#include "trees/predict/predictor.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

using tile_taker = std::function<void(std::size_t first_row, matrix_view<const float>)>;

/// Spreads out a few sparse rows at a time, and only the features that are `used`.
void spread_sparse(const executor& host, const sparse_matrix_view& rows,
                   std::span<const std::uint32_t> used, const tile_taker& take) {
  constexpr std::size_t tile_cells = std::size_t{1} << 17;
  const std::size_t tile_rows = std::clamp<std::size_t>(tile_cells / used.size(), 16, 128);
  // The other features all go to a cell of no use, past the tile's end.
  const std::size_t spare = tile_rows * used.size();
  std::vector<std::uint32_t> places(rows.width, static_cast<std::uint32_t>(spare));
  for (std::uint32_t i = 0; i < used.size(); ++i) places[used[i]] = i;
  detail::for_each_range(
      host, rows.rows(), 16 * tile_rows, [&](std::size_t first, std::size_t end) {
        std::vector<float> tile(spare + 1, NAN);
        for (; first < end; first += tile_rows) {
          const std::size_t count = std::min(tile_rows, end - first);
          const auto write = [&](bool clears) {
            for (std::size_t i = 0; i < count; ++i)
              for (std::int64_t at = rows.starts[first + i]; at < rows.starts[first + i + 1]; ++at)
                tile[std::min(i * used.size() + places[rows.columns[at]], spare)] =
                    clears ? NAN : rows.values[at];
          };
          write(false);
          take(first, {tile.data(), count, used.size()});
          write(true);
        }
      });
}

void for_each_tile(const executor& host, const feature_rows& rows,
                   std::span<const std::uint32_t> used, std::size_t dense_rows,
                   const tile_taker& take) {
  if (rows.sparse) return spread_sparse(host, *rows.sparse, used, take);
  const matrix_view<const float> all = rows.dense;
  detail::for_each_range(host, all.rows, dense_rows, [&](std::size_t begin, std::size_t end) {
    take(begin, {all.data + begin * all.width, end - begin, all.width});
  });
}

void check_sizes(const model& trained, std::size_t rows, std::size_t width,
                 std::span<float> results, const prediction_request& request) {
  if (width != trained.features().size())
    throw usage_error(fmt::format("the rows have {}, but the model has {}",
                                  detail::counted(width, "feature"), trained.features().size()),
                      "Give the columns that it was trained on, in their order.");
  if (const std::size_t wanted = rows * results_per_row(trained, request); results.size() != wanted)
    throw usage_error(fmt::format("{} have {} results, not {}", detail::counted(rows, "row"),
                                  wanted, results.size()),
                      "Make room for results_per_row() results for each row.");
  if (const std::size_t given = request.base_margins.size();
      given != 0 && given != rows * trained.outputs())
    throw usage_error(fmt::format("{} cannot have {}", detail::counted(rows, "row"),
                                  detail::counted(given, "base margin")),
                      fmt::format("Give {} for each row.", trained.outputs()));
}

void predict_rows(const executor& on, const model& trained, const feature_rows& rows,
                  std::span<float> results, const prediction_request& request) {
  const float* base = request.base_margins.empty() ? nullptr : request.base_margins.data();
  const predictor ready(body_of(trained), request.kind, request.iteration_range, base != nullptr,
                        rows.sparse.has_value());
  if (on.is_gpu()) return ready.on_gpu({rows.dense, base, results.data()}, on.stream());
  for_each_tile(
      on, rows, ready.used_features(), request.kind == prediction::contributions ? 64 : 1024,
      [&](std::size_t first, matrix_view<const float> tile) {
        ready.on_this_thread({tile, base == nullptr ? nullptr : base + first * ready.outputs(),
                              results.data() + first * ready.results_per_row()});
      });
}

}  // namespace

std::size_t results_per_row(const model& trained, const prediction_request& request) {
  const model::body& body = body_of(trained);
  return count_results(body, request.kind, trees_in(body, request.iteration_range).size());
}

void predict(const executor& on, const model& trained, matrix_view<const float> features,
             std::span<float> results, prediction kind) {
  predict(on, trained, features, results, prediction_request{kind});
}

void predict(const executor& on, const model& trained, matrix_view<const float> features,
             std::span<float> results, const prediction_request& request) {
  check_sizes(trained, features.rows, features.width, results, request);
  predict_rows(on, trained, {features}, results, request);
}

void predict_sparse(const executor& on, const model& trained, const sparse_matrix_view& features,
                    std::span<float> results, const prediction_request& request) {
  if (on.is_gpu()) throw usage_error("sparse rows are predicted on the CPU", "Give on_cpu().");
  check_structure(features);
  check_sizes(trained, features.rows(), features.width, results, request);
  predict_rows(on, trained, {{}, features}, results, request);
}

void add_trees(const executor& host, std::span<const tree> trees, std::uint32_t outputs,
               const feature_rows& rows, float* margins) {
  forest flat = flatten(trees);
  const std::vector<std::uint32_t> used =
      rows.sparse ? renumber_features(flat) : std::vector<std::uint32_t>();
  for_each_tile(host, rows, used, 4096, [&](std::size_t first, matrix_view<const float> tile) {
    add_leaves(flat, outputs, tile, margins + first * outputs);
  });
}

}  // namespace twinfold::trees
