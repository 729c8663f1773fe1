// The planner beside the figures of "Zero Bubble Pipeline Parallelism", as Markdown tables.
// docs/benchmarks.md gives the method and the last results.
//   twinfold_plan [quality] [tight] [narrow] [speed] [scale]
#include "twinfold/schedule/plan.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "core/clock.hpp"
#include "core/text.hpp"

namespace {

using twinfold::pipeline_plan;
using twinfold::placement;
using twinfold::plan_objective;
using twinfold::plan_options;

/// A row of zero_bubble.csv, by column.
using setting = std::map<std::string, double, std::less<>>;

std::vector<setting> read_settings() {
  std::ifstream file(ZERO_BUBBLE_CSV);
  std::string header;
  std::getline(file, header);
  const std::vector<std::string_view> names = twinfold::detail::split(header, ',');
  std::vector<setting> settings;
  for (std::string line; std::getline(file, line);) {
    setting& row = settings.emplace_back();
    for (const std::string_view cell : twinfold::detail::split(line, ','))
      row.emplace(names[row.size()], std::stod(std::string(cell)));
  }
  return settings;
}

plan_options options_of(const setting& row) {
  return {.ranks = static_cast<int>(row.at("ranks")),
          .microbatches = static_cast<int>(row.at("microbatches")),
          .forward = {row.at("forward")},
          .backward_input = {row.at("backward")},
          .backward_weight = {row.at("weight")},
          .comm = row.at("comm"),
          .kept_for_weight = row.at("memory_w") / row.at("memory_b")};
}

/// One of the ways in which the paper's scheduler was run.
struct contest {
  std::string column;
  placement where;
  int limit_in_ranks;
  std::string objective;

  std::string label() const {
    return fmt::format("{}, limit {} | {}", where == placement::v ? "V" : "straight",
                       limit_in_ranks == 1 ? "p" : "2p", objective);
  }
  plan_options options(const setting& row) const {
    plan_options made = options_of(row);
    made.max_activations = limit_in_ranks * made.ranks;
    made.placement = where;
    made.minimize = objective == "span" ? plan_objective::span : plan_objective::makespan;
    return made;
  }
  double theirs(const setting& row) const { return row.at(column + objective); }
  double ours(const pipeline_plan& plan) const {
    return objective == "span" ? plan.span() : plan.makespan();
  }
};

std::vector<contest> contests() {
  std::vector<contest> all;
  for (const char* objective : {"span", "makespan"}) {
    all.push_back({"zb_1p_", placement::straight, 1, objective});
    all.push_back({"zb_2p_", placement::straight, 2, objective});
    all.push_back({"zb_v_", placement::v, 1, objective});
  }
  return all;
}

struct timed_plan {
  pipeline_plan plan;
  double seconds;
};

/// On one thread, and the median of `repeats`.
timed_plan time_plan(const plan_options& options, int repeats = 1) {
  const twinfold::context one_thread({.threads = 1});
  std::vector<double> seconds;
  for (;;) {
    const twinfold::detail::stopwatch watch;
    const pipeline_plan plan = twinfold::plan(options, one_thread);
    seconds.push_back(watch.seconds());
    std::ranges::sort(seconds);
    if (std::ssize(seconds) == repeats) return {plan, seconds[repeats / 2]};
  }
}

void quality(const std::vector<setting>& settings) {
  fmt::print(
      "| placement | objective | better | equal | worse | at the bound | widest gap | longest |\n"
      "|---|---|---:|---:|---:|---:|---:|---:|\n");
  for (const contest& each : contests()) {
    int better = 0;
    int worse = 0;
    int optimal = 0;
    double widest = 0;
    double longest = 0;
    for (const setting& row : settings) {
      const auto [plan, seconds] = time_plan(each.options(row));
      better += each.ours(plan) < each.theirs(row) ? 1 : 0;
      worse += each.ours(plan) > each.theirs(row) ? 1 : 0;
      optimal += plan.gap() == 0 ? 1 : 0;
      widest = std::max(widest, plan.gap());
      longest = std::max(longest, seconds);
    }
    fmt::print("| {} | {} | {} | {} | {} | {:.2f}% | {:.3f} s |\n", each.label(), better,
               std::ssize(settings) - better - worse, worse, optimal, 100 * widest, longest);
  }
}

void tight(const std::vector<setting>& settings) {
  fmt::print("| setting | limit | bubble | gap | time |\n|---|---:|---:|---:|---:|\n");
  for (const auto& [row, limit] : {std::pair{0, 6}, std::pair{12, 9}, std::pair{12, 6}}) {
    plan_options options = options_of(settings.at(row));
    options.max_activations = limit;
    options.minimize = plan_objective::span;
    options.effort = 10;
    const auto [plan, seconds] = time_plan(options);
    fmt::print("| {}B, {} x {} | {} | {:.5f} | {:.2f}% | {:.3f} s |\n", settings[row].at("model"),
               options.ranks, options.microbatches, limit, plan.bubble(), 100 * plan.gap(),
               seconds);
  }
}

/// A V with under p/2 of memory.
void narrow(const std::vector<setting>& settings) {
  fmt::print("| limit | least gap | median | widest | over 8% |\n|---|---:|---:|---:|---:|\n");
  for (const auto& [name, part, less] :
       {std::tuple{"p/4", 0.25, 0.0}, std::tuple{"3p/8", 0.375, 0.0},
        std::tuple{"p/2 - 1", 0.5, 1.0}, std::tuple{"p/2 - 1/2", 0.5, 0.5}}) {
    std::vector<double> gaps;
    for (const setting& row : settings) {
      plan_options options = options_of(row);
      options.placement = placement::v;
      options.max_activations = part * options.ranks - less;
      gaps.push_back(100 * twinfold::plan(options).gap());
    }
    std::ranges::sort(gaps);
    fmt::print("| {} | {:.1f}% | {:.1f}% | {:.1f}% | {} |\n", name, gaps.front(),
               gaps[gaps.size() / 2], gaps.back(),
               gaps.end() - std::ranges::upper_bound(gaps, 8.0));
  }
}

void speed(const std::vector<setting>& settings) {
  fmt::print(
      "| placement | objective | effort | Twinfold | the authors' | times faster |\n"
      "|---|---|---:|---:|---:|---:|\n");
  for (const contest& each : contests())
    for (const setting& row : settings) {
      if (row.at("microbatches") != 256) continue;
      plan_options options = each.options(row);
      const auto is_as_good = [&] {
        return each.ours(twinfold::plan(options)) <= each.theirs(row);
      };
      for (const double effort : {0.0, 1.0}) {
        options.effort = effort;
        if (is_as_good()) break;
      }
      const double ours = time_plan(options, 21).seconds;
      const double theirs = row.at(each.column + "seconds");
      fmt::print("| {} | {} | {:.1f} ms | {:.0f} ms | {} |\n", each.label(), options.effort,
                 1000 * ours, 1000 * theirs,
                 is_as_good() ? fmt::format("{:.0f}", theirs / ours) : "worse");
    }
}

// The process's peak memory only ever rises, so each row is larger than all before it.
void scale(const std::vector<setting>& /*settings*/) {
  fmt::print(
      "| schedule | size | ops | time | ns an op | bytes an op |\n|---|---|---:|---:|---:|---:|\n");
  for (const auto& [schedule, microbatches] :
       {std::pair{"zb-v", 256}, std::pair{"zb-v", 1024}, std::pair{"1f1b", 4096},
        std::pair{"zb-h1", 4096}, std::pair{"paired", 4096}, std::pair{"zb-v", 4096}}) {
    const auto [plan, seconds] =
        time_plan({.ranks = 256, .microbatches = microbatches, .schedule = schedule}, 3);
    const auto ops = static_cast<double>(256 * plan.ops(0).size());
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("| `{}` | 256 x {} | {:.1f} million | {:.2f} s | {:.0f} | {:.0f} |\n", schedule,
               microbatches, ops / 1e6, seconds, 1e9 * seconds / ops,
               1024 * static_cast<double>(usage.ru_maxrss) / ops);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string_view> chosen(argv + 1, argv + argc);
  const std::vector<setting> settings = read_settings();
  for (const auto& [name, suite] :
       {std::pair{"scale", &scale}, std::pair{"speed", &speed}, std::pair{"quality", &quality},
        std::pair{"tight", &tight}, std::pair{"narrow", &narrow}}) {
    if (!chosen.empty() && std::ranges::count(chosen, name) == 0) continue;
    suite(settings);
    fmt::print("\n");
  }
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
