// The planner on models' layers, as Markdown tables. docs/benchmarks.md gives the method.
//   twinfold_plan_layers [llama] [speed] [small]
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/clock.hpp"
#include "schedule/exhaustive_cuts.hpp"
#include "twinfold/schedule/comparison.hpp"

namespace {

using twinfold::layer_kind;
using twinfold::pipeline_plan;
using twinfold::plan_options;

struct llama_shape {
  const char* name;
  int blocks;
  double width;
  double feed_forward;
  double tensor_parallel;
};

constexpr llama_shape llamas[] = {
    {"8B", 32, 4096, 14336, 1}, {"70B", 80, 8192, 28672, 4}, {"405B", 126, 16384, 53248, 8}};

/// For one sequence, from the counts of operations and of 16-bit numbers.
std::vector<layer_kind> layers_of(const llama_shape& shape) {
  constexpr double tokens = 8192;
  constexpr double vocabulary = 128256;
  constexpr double keys_and_values = 2 * 1024;
  constexpr double flops_in_millisecond = 400e9;
  constexpr double bytes_of_parameter = 16;  // With its gradient and Adam's state.
  const double h = shape.width;
  const auto time = [&](double products) {
    return 2 * products * tokens / shape.tensor_parallel / flops_in_millisecond;
  };
  const auto bytes = [&](double all) {
    return static_cast<std::uint64_t>(all / shape.tensor_parallel);
  };
  const auto per_token = [&](double numbers) { return bytes(2 * numbers * tokens); };
  const double block = h * (2 * h + keys_and_values + 3 * shape.feed_forward);
  const double attention = h * tokens;  // Causal, so half of two products.
  const double table = h * vocabulary;
  return {{"embedding", 1, 0, 0, 0, 0, per_token(h), 0, bytes(bytes_of_parameter * table)},
          {"block", shape.blocks, time(block + attention), time(block + 2.5 * attention),
           time(block), per_token(6 * h + keys_and_values + 3 * shape.feed_forward),
           per_token(6 * h + keys_and_values + 3 * shape.feed_forward), per_token(h),
           bytes(bytes_of_parameter * block)},
          {"head", 1, time(table), time(table), time(table), per_token(2 * h + 2 * vocabulary),
           per_token(h + vocabulary), per_token(h + 2 * vocabulary),
           bytes(bytes_of_parameter * table)}};
}

/// `room` is the memory beyond a rank's share of the weights, over one microbatch's activations in
/// the whole model. With 1, even stages just hold 1F1B.
plan_options options_of(const llama_shape& shape, int ranks, double room) {
  plan_options options{.ranks = ranks, .microbatches = 4 * ranks, .comm = 0.4};
  options.layers = layers_of(shape);
  double memory = 0;
  for (const layer_kind& kind : options.layers)
    memory += kind.count * (static_cast<double>(kind.weights) / ranks +
                            room * static_cast<double>(kind.activation));
  options.memory = static_cast<std::uint64_t>(memory);
  return options;
}

const twinfold::context one_thread({.threads = 1});

void llama() {
  fmt::print(
      "| model | ranks | room | stages a rank | recomputed | under the best named | gap |\n"
      "|---|---:|---:|---:|---:|---:|---:|\n");
  for (const llama_shape& shape : llamas)
    for (const int ranks : {4, 8, 16})
      for (const double room : {2.0, 1.0, 0.4}) {
        const auto [found, rows] = compare_plans(options_of(shape, ranks, room), one_thread);
        double named = std::numeric_limits<double>::infinity();
        for (const twinfold::compared_plan& row : rows)
          if (row.fits && row.schedule != "auto") named = std::min(named, row.makespan);
        fmt::print("| {} | {} | {} | {} | {} | {} | {:.1f}% |\n", shape.name, ranks, room,
                   std::ssize(found.cut()) / ranks, std::ranges::count(found.recompute(), true),
                   std::isinf(named) ? "none fits"
                                     : fmt::format("{:.1f}%", 100 * (1 - found.makespan() / named)),
                   100 * found.gap());
      }
}

void speed() {
  fmt::print("| room | time |\n|---:|---:|\n");
  for (const double room : {2.0, 1.0, 0.4}) {
    const twinfold::detail::stopwatch watch;
    twinfold::plan(options_of(llamas[2], 16, room), one_thread);
    fmt::print("| {} | {:.2f} s |\n", room, watch.seconds());
  }
}

void small() {
  constexpr int cases = 25;
  constexpr std::int64_t most_steps = 2'000'000;
  fmt::print(
      "| layers | ranks | microbatches | solved | equal | within 1% | worst |\n"
      "|---:|---:|---:|---:|---:|---:|---:|\n");
  std::mt19937 random(1);
  for (const auto& [layers, ranks, microbatches] :
       {std::tuple{5, 2, 3}, std::tuple{6, 3, 3}, std::tuple{6, 2, 4}, std::tuple{8, 3, 4}}) {
    std::vector<double> excesses;
    for (int i = 0; i < cases; ++i) {
      const plan_options options = test::small_model(layers, ranks, microbatches, random);
      const pipeline_plan found = twinfold::plan(options, one_thread);
      const double ours =
          options.minimize == twinfold::plan_objective::span ? found.span() : found.makespan();
      if (const auto best = test::best_over_cuts(options, ours, most_steps))
        excesses.push_back(ours / *best - 1);
    }
    fmt::print("| {} | {} | {} | {} of {} | {} | {} | {:.2f}% |\n", layers, ranks, microbatches,
               excesses.size(), cases, std::ranges::count(excesses, 0.0),
               std::ranges::count_if(excesses, [](double excess) { return excess <= 0.01; }),
               100 * std::ranges::max(excesses));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string_view> chosen(argv + 1, argv + argc);
  for (const auto& [name, suite] :
       {std::pair{"llama", &llama}, std::pair{"speed", &speed}, std::pair{"small", &small}}) {
    if (!chosen.empty() && std::ranges::count(chosen, name) == 0) continue;
    suite();
    fmt::print("\n");
  }
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
