// Each step judges fewer partitions by a dearer measure:
//  1. Local search on an estimate proposes some for each layout. A small model proposes all it has.
//  2. Local search on list scheduling mends what the estimate misjudged in the best of those.
//  3. The annealer's tournaments, in which the partitions compete, find the order of the ops.
//  4. For a small model, branch and bound tries all that is left.
#include "schedule/cuts/layer_search.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "schedule/cuts/cut_bound.hpp"
#include "schedule/cuts/estimate.hpp"
#include "schedule/cuts/exact_search.hpp"
#include "schedule/cuts/named_cuts.hpp"
#include "schedule/search/starts.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

// Shares of the effort. The last tournaments get the rest.
constexpr double effort_on_estimates = 0.2;
constexpr double effort_on_list_scheduling = 0.35;
constexpr double effort_on_qualifying = 0.15;

constexpr double most_ops_to_enumerate = 1e6;  // Over all the partitions.
constexpr std::array queueing_guesses = {0.1, 0.4, 0.8};
constexpr std::size_t partitions_mended = 4;
constexpr std::size_t partitions_entered = 8;

struct proposal {
  partition parts;
  greedy_rule rule = {};
  double value = never;  // Of list scheduling by that rule.
};

class layer_searcher {
 public:
  layer_searcher(const plan_options& options, const search_range& range, context_state& context)
      : options_(options),
        range_(range),
        stack_(options),
        partitions_(stack_, context),
        context_(context),
        limit_(memory_limit(options)) {}

  search_result run() {
    try_named_schedules();
    search_result found{options_.trainer == plan_trainer::megatron ? best_named() : best_of_all()};
    drop_needless_recomputation(found);
    const double enough = value_of(found) / found.model.overlap_ratio.value_or(1);
    found.lower_bound = std::max(bound_up_to(enough), std::min(bound_of_each_partition_, enough));
    found.baseline = baseline_for(value_of(found));
    return found;
  }

 private:
  double value_of(const timed_plan& found) const { return found.timed.value(*options_.minimize); }

  double op_count(stage_layout layout) const {
    return 3.0 * layout.stages_per_rank * options_.ranks * options_.microbatches;
  }

  void try_named_schedules() {
    std::vector<std::pair<const named_schedule*, stage_layout>> tasks;
    for (const named_schedule& named : all_named_schedules())
      for (const stage_layout layout : range_.layouts_of(named)) tasks.emplace_back(&named, layout);
    trials_.resize(tasks.size());
    context_.threads().for_each(tasks.size(), [&](std::size_t i) {
      trials_[i] = try_usual_cuts(partitions_, *tasks[i].first, tasks[i].second);
    });
  }

  /// Null where none fits.
  const named_trial* best_trial(costed_partition named_trial::*which) const {
    const auto cost = [&](const named_trial& trial) { return (trial.*which).cost; };
    const auto best = std::ranges::min_element(trials_, {}, cost);
    return best == trials_.end() || cost(*best) >= cost_of_excess(0) ? nullptr : &*best;
  }

  std::optional<even_cut_baseline> baseline_for(double value) const {
    const named_trial* trial = best_trial(&named_trial::best_even);
    if (trial == nullptr) return {};
    const auto& [parts, time] = trial->best_even;
    return even_cut_baseline{std::string(trial->named->name), parts.cut, parts.recompute, time,
                             is_below(value, time) ? 1 - value / time : 0};
  }

  timed_plan best_named() const {
    if (trials_.empty())
      throw usage_error("Megatron has no schedule for these stages and microbatches",
                        "Give it one stage a rank, or a multiple of --ranks for --microbatches.");
    timed_plan found = best_named_plan(partitions_, trials_, options_.effort);
    require_memory(options_, found.timed.highest_peak(), "a plan for Megatron");
    return found;
  }

  timed_plan best_of_all() {
    const named_trial* named = best_trial(&named_trial::best);
    const double rival = named != nullptr ? named->best.cost : never;
    std::vector<proposal> proposals = is_enumerable() ? propose_all() : propose_by_estimate(rival);
    if (named != nullptr) add_if_it_fits(named->best.parts, proposals);
    if (proposals.empty()) add_if_it_fits(smallest_partition(), proposals);
    if (!is_enumerable()) mend(proposals);

    timed_plan found = hold_tournaments(proposals);
    if (is_enumerable())
      bound_of_each_partition_ = search_all_partitions(partitions_, range_.layouts(), found);
    if (is_below(rival, value_of(found)))
      return time_named(stack_, *named->named, named->best.parts);
    return found;
  }

  bool is_enumerable() const {
    double ops = 0;
    for (const stage_layout layout : range_.layouts())
      ops += partitions_.count(layout) * op_count(layout);
    return ops <= most_ops_to_enumerate;
  }

  bool fits(const pipeline& model) const {
    return std::ranges::max(least_peaks(model, model.fuses)) <= limit_;
  }

  static partition fused(partition parts) {
    parts.fuses = true;
    return parts;
  }

  /// With whole backwards too, where those need less memory.
  void add_if_it_fits(const partition& parts, std::vector<proposal>& proposals) const {
    pipeline model = stack_.model_of(parts);
    if (fits(model)) proposals.push_back({parts});
    if (parts.fuses || model.splits_freely() || limit_ == never) return;
    model.fuses = true;
    if (fits(model)) proposals.push_back({fused(parts)});
  }

  std::vector<proposal> propose_all() const {
    std::vector<proposal> proposals;
    for (const stage_layout layout : range_.layouts())
      partitions_.for_each(layout, [&](const partition& each) { add_if_it_fits(each, proposals); });
    return proposals;
  }

  std::vector<proposal> propose_by_estimate(double rival) const {
    std::vector<stage_layout> layouts = range_.layouts();
    if (rival != never)
      std::erase_if(layouts, [&](stage_layout layout) {
        return !is_below(bound_over_cuts(partitions_, layout, rival), rival);
      });
    std::vector<std::vector<proposal>> found(layouts.size() * queueing_guesses.size());
    const double visits = effort_on_estimates * options_.effort * visits_per_effort /
                          static_cast<double>(found.size());
    context_.threads().for_each(found.size(), [&](std::size_t i) {
      const stage_layout layout = layouts[i / queueing_guesses.size()];
      partition start = partitions_.balanced_partition(layout);
      pipeline model = stack_.model_of(start);
      time_estimator estimate(limit_, *options_.minimize,
                              queueing_guesses[i % queueing_guesses.size()]);
      const auto cost = [&](const partition& parts) {
        stack_.fill(parts, model);
        return estimate(model);
      };
      const double visits_of_step = (stack_.size() + 4.0 * model.stage_count()) / 12;
      const int steps = static_cast<int>(std::clamp(visits / visits_of_step, 500.0, 1e9));
      random_numbers random(i);
      const partition split = partitions_.improve(start, cost, steps, 0.003, random).parts;
      if (const pipeline own = stack_.model_of(split); fits(own)) {
        found[i].push_back({split});
        if (own.splits_freely() || limit_ == never) return;
      }
      if (split.fuses) return;
      add_if_it_fits(partitions_.improve(fused(split), cost, steps / 2, 0.003, random).parts,
                     found[i]);
    });
    std::vector<proposal> proposals;
    for (const std::vector<proposal>& some : found)
      proposals.insert(proposals.end(), some.begin(), some.end());
    return proposals;
  }

  /// It does not depend on the limit or the effort, so the memory that an error names will do.
  partition smallest_partition() const {
    costed_partition best;
    const auto offer = [&](const partition& parts) {
      const double peak = std::ranges::max(least_peaks(stack_.model_of(parts), true));
      if (peak < best.cost) best = {parts, peak};
    };
    for (const stage_layout layout : range_.layouts()) {
      if (partitions_.count(layout) * op_count(layout) <= most_ops_to_enumerate) {
        partitions_.for_each(layout, offer);
        continue;
      }
      const partition lean = fused(partitions_.lean_partition(layout));
      pipeline model = stack_.model_of(lean);
      const auto cost = [&](const partition& parts) {
        stack_.fill(parts, model);
        return soft_maximum(least_peaks(model, true));
      };
      random_numbers random(0);
      offer(lean);
      offer(partitions_.improve(lean, cost, 20'000, 0.003, random).parts);
    }
    require_memory(options_, best.cost, "a plan");
    return best.parts;
  }

  search_space space_of(const partition& parts) const {
    return {stack_.model_of(parts), limit_, *options_.minimize};
  }

  void try_rules(proposal& each, const search_space& space, int count,
                 random_numbers& random) const {
    for (int i = 0; i < count; ++i) {
      const greedy_rule rule = each.value == never ? each.rule : random_greedy_rule(random);
      const double value = greedy_plan(space, rule).value;
      if (value < each.value) each = {each.parts, rule, value};
    }
  }

  void mend_one(proposal& each, double steps, random_numbers& random) const {
    constexpr int rounds = 3;
    const int steps_of_round = static_cast<int>(std::min(steps / rounds, 1e9));
    for (int round = 0; round < rounds && steps_of_round > 0; ++round) {
      try_rules(each, space_of(each.parts), steps_of_round / 3, random);
      pipeline model = stack_.model_of(each.parts);
      time_estimator estimate(limit_, *options_.minimize, queueing_guesses[1]);
      const double doubtful = 1.01 * estimate(model);
      int left = steps_of_round / 2;
      const auto cost = [&](const partition& parts) {
        stack_.fill(parts, model);
        if (left <= 0 || estimate(model) > doubtful) return never;
        --left;
        return greedy_plan({model, limit_, *options_.minimize}, each.rule).value;
      };
      costed_partition best = partitions_.improve(each.parts, cost, 4 * left, 0, random);
      if (best.cost < each.value) each = {std::move(best.parts), each.rule, best.cost};
    }
  }

  void mend(std::vector<proposal>& proposals) const {
    const auto keep_best = [&](std::size_t count) {
      std::ranges::stable_sort(proposals, {}, &proposal::value);
      proposals.erase(std::ranges::unique(proposals, {}, &proposal::parts).begin(),
                      proposals.end());
      proposals.resize(std::min(proposals.size(), count));
    };
    const double visits = effort_on_list_scheduling * options_.effort * visits_per_effort;
    context_.threads().for_each(proposals.size(), [&](std::size_t i) {
      random_numbers random(i);
      const double rules =
          visits / 3 / static_cast<double>(proposals.size()) / op_count(proposals[i].parts.layout);
      try_rules(proposals[i], space_of(proposals[i].parts),
                static_cast<int>(std::clamp(rules, 1.0, 100.0)), random);
    });
    keep_best(partitions_entered);
    const std::size_t count = std::min(proposals.size(), partitions_mended);
    context_.threads().for_each(count, [&](std::size_t i) {
      random_numbers random(i);
      mend_one(proposals[i],
               2 * visits / 3 / static_cast<double>(count) / op_count(proposals[i].parts.layout),
               random);
    });
    keep_best(partitions_entered);
  }

  timed_plan hold_tournaments(const std::vector<proposal>& proposals) const {
    std::vector<search_space> spaces;
    spaces.reserve(proposals.size());
    for (const proposal& each : proposals) spaces.push_back(space_of(each.parts));
    tournament_host host(spaces, context_);
    for (std::size_t i = 0; i < spaces.size(); ++i) {
      if (!host.is_open(spaces[i])) continue;
      host.enter({&spaces[i], greedy_plan(spaces[i], proposals[i].rule)});
      if (spaces.size() <= partitions_entered) enter_first_plans(spaces[i], options_, host);
    }
    // Where all the partitions are entered, the earlier steps have spent nothing.
    const double spared = is_enumerable() ? effort_on_estimates + effort_on_list_scheduling : 0;
    host.qualify((effort_on_qualifying + spared) * options_.effort, is_enumerable() ? 16 : 3);
    host.spend((1 - effort_on_estimates - effort_on_list_scheduling - effort_on_qualifying) *
               options_.effort);

    const search_space& winner = *host.best().space;
    return {.model = winner.model,
            .timed = simulate(winner.model, {winner.to_ops(host.best().plan.orders)}),
            .parts = proposals[&winner - spaces.data()].parts};
  }

  double bound_up_to(double enough) const {
    for (const stage_layout layout : range_.layouts())
      enough = bound_over_cuts(partitions_, layout, enough);
    return enough;
  }

  /// A rank with time to spare may have been left recomputing for nothing.
  void drop_needless_recomputation(timed_plan& found) const {
    if (!partitions_.recomputes_by_stage()) return;
    partition& parts = *found.parts;
    for (int s = found.model.stage_count() - 1; s >= 0; --s) {
      if (!parts.recompute[s]) continue;
      parts.recompute[s] = false;
      stack_.fill(parts, found.model);
      const int rank = found.model.stages[s].rank;
      parts.recompute[s] = peak_of(found.model, rank, found.timed.orders[rank]) > limit_;
    }
    stack_.fill(parts, found.model);
    found.timed = simulate(found.model, std::move(found.timed));
  }

  const plan_options& options_;
  const search_range& range_;
  layer_stack stack_;
  partition_range partitions_;
  context_state& context_;
  double limit_;
  std::vector<named_trial> trials_;
  double bound_of_each_partition_ = 0;  // Known only for a small model.
};

}  // namespace

search_result search_layers(const plan_options& options, const search_range& range,
                            const context& ctx) {
  return layer_searcher(options, range, context_state::of(ctx)).run();
}

}  // namespace twinfold::detail
