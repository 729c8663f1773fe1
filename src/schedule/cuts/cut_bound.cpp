// Whatever the cut, a rank must do its work, and it idles twice: before its first backward, less
// the forwards that its memory lets it run ahead, and after its last forward, less the backwards
// that it can have left. Both waits are a trip through the whole model, which no cut shortens.
//
// With one stage a rank, dynamic programming finds the cut that is best by that measure. With more,
// a rank can hold nearly any set of layers, so the bound shares out like layers as counts.
#include "schedule/cuts/cut_bound.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "schedule/search/knapsack.hpp"
#include "schedule/search/lower_bound.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

/// The least of each time around a rank, from the start of the plan or to its end.
struct rank_waits {
  double start;
  double first_backward;
  double after_last_forward;
  bool counts;  // A span need not include them, except on rank 0.
};

/// What a rank holds: stages, or layers that stand for parts of them.
class rank_load {
 public:
  rank_load(int microbatches, bool fuses) : microbatches_(microbatches), fuses_(fuses) {}

  void clear() {
    forwards_.clear();
    backwards_.clear();
    work_ = held_ = weights_ = workspace_ = peak_ = 0;
  }

  void add(const stage_sum& sum, int copies = 1) {
    if (copies == 0) return;
    stage each;
    sum.store(each);
    const double ops = static_cast<double>(copies) * microbatches_;
    forwards_.add(ops, each.forward, each.held);
    backwards_.add_backwards(ops, each.backward_input, each.backward_weight, each.held,
                             fuses_ ? each.held : std::min(each.held, each.kept));
    work_ += copies * (each.forward + each.cost(op_kind::backward));
    held_ += copies * each.held;
    weights_ += copies * sum.weights();
    workspace_ = std::max(workspace_, sum.workspace());
    peak_ = std::max(peak_, each.held + each.fused_surge);
  }

  double total_work() const { return microbatches_ * work_; }
  double capacity(double limit) const { return limit - weights_ - workspace_; }

  double least_time(const rank_waits& waits, double limit) const {
    const double room = capacity(limit);
    if (room < std::max(held_, peak_)) return never;
    if (!waits.counts) return total_work();
    const double head = std::max(waits.start, waits.first_backward - forwards_.most_time(room));
    const double tail = std::max(0.0, waits.after_last_forward - backwards_.most_time(room));
    // A rank that can hold every microbatch may idle once for both.
    const bool holds_all = microbatches_ * held_ <= room;
    return total_work() + (holds_all ? std::max(head, waits.start + tail) : head + tail);
  }

 private:
  int microbatches_;
  bool fuses_;
  work_knapsack forwards_;
  work_knapsack backwards_;
  double work_ = 0;
  double held_ = 0;
  double weights_ = 0;
  double workspace_ = 0;
  double peak_ = 0;
};

stage_sum sum_of(const layer& only, bool recomputes) {
  stage_sum sum(recomputes);
  sum.add(only);
  return sum;
}

class cut_bounder {
 public:
  cut_bounder(const partition_range& range, stage_layout layout, double enough)
      : options_(range.options()),
        layers_(range.stack().layers()),
        model_(options_, stage_ranks(layout, options_.ranks)),
        limit_(memory_limit(options_)),
        enough_(enough),
        load_(model_.microbatches, model_.fuses) {
    const std::vector<bool> asked = range.with_cut(layout, {}).recompute;
    may_keep_ = std::ranges::count(asked, false) != 0;
    may_recompute_ = std::ranges::count(asked, true) != 0 || range.is_recompute_free();
    for (const layer& each : layers_) {
      const double again = may_keep_ || !each.is_recomputable ? 0 : each.forward;
      forwards_.push_back(forwards_.back() + each.forward);
      backwards_.push_back(backwards_.back() + again + each.backward_input +
                           (model_.fuses ? each.backward_weight : 0));
      work_ += each.work() + again;
    }
    for (int s = 0; s < model_.stage_count(); ++s)
      delays_.push_back(delays_.back() + model_.comm_after(s));
  }

  double bound() {
    double mean = model_.microbatches * work_ / model_.ranks();
    for (int rank = 0; rank < model_.ranks(); ++rank)
      if (const rank_waits waits = waits_of(rank); waits.counts)
        mean += waits.start / model_.ranks();
    const double latency = forwards_.back() + backwards_.back() + 2 * delays_.back();
    const bool is_straight = model_.stage_count() == model_.ranks();
    return std::min(enough_,
                    std::max({mean, latency, is_straight ? over_segments() : over_counts()}));
  }

 private:
  int size() const { return static_cast<int>(layers_.size()); }

  /// For a rank whose first stage starts at layer `first` or later, and whose last stage ends at
  /// layer `end` or earlier.
  rank_waits waits_of(int rank, int first, int end) const {
    const int first_stage = model_.stages_of_rank[rank].front();
    const double delays_after = delays_.back() - delays_[model_.stages_of_rank[rank].back()];
    return {
        .start = forwards_[first] + delays_[first_stage],
        .first_backward =
            forwards_.back() + delays_.back() + backwards_.back() - backwards_[end] + delays_after,
        .after_last_forward = forwards_.back() - forwards_[end] + delays_after + backwards_.back() +
                              delays_.back() + (model_.fuses ? 0 : layers_[0].backward_weight),
        .counts = rank == 0 || options_.minimize == plan_objective::makespan};
  }

  /// Every stage has a layer.
  rank_waits waits_of(int rank) const {
    const std::vector<int>& own = model_.stages_of_rank[rank];
    return waits_of(rank, own.front(), size() - (model_.stage_count() - 1 - own.back()));
  }

  double segment_time(int rank, int first, int end, const stage_sum& sum) {
    load_.clear();
    load_.add(sum);
    const rank_waits waits = waits_of(rank, first, end);
    const double busy = load_.least_time(waits, limit_);
    stage own;
    sum.store(own);
    if (busy == never || own.held == 0) return busy;
    // Each place in its memory serves one microbatch at a time, from its F to the end of its B.
    const double places = std::floor((load_.capacity(limit_) - own.fused_surge) / own.held);
    const double lifetime = waits.first_backward + own.cost(model_.backward_kind()) - waits.start;
    const double turns = std::max(1.0, std::ceil(model_.microbatches / places));
    return std::max(busy, waits.start + turns * lifetime + backwards_[first] + delays_[rank]);
  }

  double over_segments() {
    std::vector<double> best(size() + 1, never);
    best[0] = 0;
    for (int rank = 0; rank < model_.ranks(); ++rank) {
      std::vector<double> next(size() + 1, never);
      for (int first = 0; first < size(); ++first)
        for (const bool recomputes : {false, true}) {
          if (best[first] >= enough_ || !(recomputes ? may_recompute_ : may_keep_)) continue;
          stage_sum sum(recomputes);
          for (int end = first + 1; end <= size() - (model_.ranks() - 1 - rank); ++end) {
            sum.add(layers_[end - 1]);
            const double time = segment_time(rank, first, end, sum);
            if (load_.total_work() >= enough_) break;
            next[end] = std::min(next[end], std::max(best[first], time));
          }
        }
      best = std::move(next);
    }
    return best.back();
  }

  /// The layer with the lesser time and memory of whatever may be done with it.
  layer at_its_best(layer each) const {
    if (!each.is_recomputable) return each;
    if (!may_keep_) each.backward_input += each.forward;
    if (may_recompute_) each.activation = std::min(each.activation, each.input);
    return each;
  }

  /// Picks the inner layers that are to count as like ones, the heaviest so many, and finds the
  /// least of each of their figures. Leaving layers out or making them lighter slows no rank.
  void choose_blocks() {
    std::vector<int> inner(std::max(0, size() - 2));
    std::iota(inner.begin(), inner.end(), 1);
    std::ranges::stable_sort(inner, std::greater{}, [&](int i) { return layers_[i].work(); });
    is_block_.assign(size(), false);
    block_ = layers_[inner.empty() ? 0 : inner[0]];
    layer least = block_;
    for (int count = 0; const int i : inner) {
      for (const auto figure :
           {&layer::forward, &layer::backward_input, &layer::backward_weight, &layer::activation,
            &layer::kept, &layer::input, &layer::weights, &layer::workspace})
        least.*figure = std::min(least.*figure, layers_[i].*figure);
      if (!layers_[i].is_recomputable) break;
      if (++count * least.work() < blocks_ * block_.work()) continue;
      block_ = least;
      blocks_ = count;
    }
    for (int i = 0; i < blocks_; ++i) is_block_[inner[i]] = true;
  }

  /// The rank's least time, by the blocks that it holds and by how many of them it recomputes.
  std::vector<std::vector<double>> times_by_count(int rank) {
    const rank_waits waits = waits_of(rank);
    const stage_sum kept = sum_of(block_, false);
    const stage_sum rebuilt = sum_of(block_, true);
    std::vector<std::vector<double>> times;
    for (int held = 0; held <= blocks_ && held * block_.work() * model_.microbatches <= enough_;
         ++held) {
      std::vector<double>& own = times.emplace_back(may_recompute_ ? held + 1 : 1, never);
      for (int recomputed = may_keep_ ? 0 : held; recomputed < std::ssize(own); ++recomputed) {
        load_.clear();
        if (rank == 0) load_.add(sum_of(at_its_best(layers_.front()), false));
        if (rank == model_.stages.back().rank)
          load_.add(sum_of(at_its_best(layers_.back()), false));
        load_.add(kept, held - recomputed);
        load_.add(rebuilt, recomputed);
        own[recomputed] = load_.least_time(waits, limit_);
      }
    }
    return times;
  }

  /// By Little's law over all the ranks' memory, the fewest blocks that a plan of this length must
  /// recompute. More than there are, where nothing would do.
  int fewest_recomputed(double time) const {
    if (limit_ == never) return 0;
    double room = limit_ * model_.ranks();
    double memory_time = 0;
    std::vector<double> savings;
    for (int i = 0; i < size(); ++i) {
      const double lifetime = forwards_.back() - forwards_[i] + backwards_.back() - backwards_[i];
      const double least = at_its_best(layers_[i]).activation;
      room -= layers_[i].weights;
      memory_time += (is_block_[i] ? layers_[i].activation : least) * lifetime;
      if (is_block_[i]) savings.push_back((layers_[i].activation - least) * lifetime);
    }
    std::ranges::sort(savings, std::greater{});
    for (int count = 0; count <= blocks_; ++count) {
      if (at_most(model_.microbatches * memory_time, room * time)) return count;
      if (count < blocks_) memory_time -= savings[count];
    }
    return blocks_ + 1;
  }

  /// The most blocks that can be recomputed, where the ranks hold them all within `time`, or -1.
  int most_recomputed(double time) const {
    std::vector<int> most(blocks_ + 1, -1);
    most[0] = 0;
    for (const std::vector<std::vector<double>>& times : times_) {
      std::vector<int> next(blocks_ + 1, -1);
      for (int held = 0; held < std::ssize(times); ++held) {
        int recomputed = static_cast<int>(times[held].size()) - 1;
        while (recomputed >= 0 && times[held][recomputed] > time) --recomputed;
        for (int before = 0; recomputed >= 0 && before + held <= blocks_; ++before)
          if (most[before] >= 0)
            next[before + held] = std::max(next[before + held], most[before] + recomputed);
      }
      most = std::move(next);
    }
    return most[blocks_];
  }

  double over_counts() {
    choose_blocks();
    for (int rank = 0; rank < model_.ranks(); ++rank) times_.push_back(times_by_count(rank));
    double too_short = 0;
    double step = enough_;
    for (int halvings = 0; halvings < 40; ++halvings, step /= 2) {
      const double time = std::min(too_short + step, enough_);
      if (most_recomputed(time) < fewest_recomputed(time)) too_short = time;
    }
    return too_short;
  }

  const plan_options& options_;
  std::span<const layer> layers_;
  pipeline model_;
  double limit_;
  double enough_;
  bool may_keep_;
  bool may_recompute_;
  rank_load load_;
  // Sums over the layers, or the stages, before each.
  std::vector<double> forwards_ = {0};
  std::vector<double> backwards_ = {0};
  std::vector<double> delays_ = {0};
  double work_ = 0;

  layer block_{};
  int blocks_ = 0;
  std::vector<bool> is_block_;
  std::vector<std::vector<std::vector<double>>> times_;
};

/// Gives each stage of a fixed cut the time of keeping its activations and the memory of not.
double bound_on_fixed_cut(const partition_range& range, stage_layout layout) {
  partition parts = range.with_cut(layout, {});
  pipeline model = range.stack().model_of(parts);
  if (range.is_recompute_free()) {
    parts.recompute.flip();
    const pipeline rebuilt = range.stack().model_of(parts);
    for (int s = 0; s < model.stage_count(); ++s)
      model.stages[s].held = std::min(model.stages[s].held, rebuilt.stages[s].held);
  }
  const double limit = memory_limit(range.options());
  for (int rank = 0; rank < model.ranks(); ++rank)
    if (model.fixed_memory[rank] + model.held_by_microbatch(rank) > limit) return never;
  for (stage& each : model.stages) each.fused_surge = 0;
  return lower_bound(model, limit, *range.options().minimize);
}

}  // namespace

double bound_over_cuts(const partition_range& range, stage_layout layout, double enough) {
  const double any_cut = cut_bounder(range, layout, enough).bound();
  if (range.is_cut_free()) return any_cut;
  return std::clamp(bound_on_fixed_cut(range, layout), any_cut, enough);
}

}  // namespace twinfold::detail
