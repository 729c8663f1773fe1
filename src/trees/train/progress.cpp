#include "trees/train/progress.hpp"

#include "cluster/collectives.hpp"

namespace twinfold::trees {
namespace {

std::vector<metric_value> measure_all(scored_set& rows, std::span<const metric> wanted) {
  std::vector<metric_value> values;
  values.reserve(wanted.size());
  for (const metric& each : wanted) values.push_back(rows.measure(each));
  return values;
}

}  // namespace

training_progress::training_progress(const training_run& run, array_reader& reader,
                                     const training_arrays& data,
                                     std::function<scored_set&()> training)
    : run_(run),
      training_(std::move(training)),
      own_(own_metric(run.model.goal, run.options)),
      asked_(asked_metrics(run.model.goal, run.options)),
      is_reported_(detail::is_true_of_any(run.ranks, run.options.on_round != nullptr)),
      is_followed_(detail::is_true_of_any(run.ranks, run.options.after_round != nullptr)) {
  for (const examples& rows : data.other_validation)
    validation_.emplace_back(run, reader, rows, "validation").follow_model(reader);
  if (data.validation)
    validation_.emplace_back(run, reader, *data.validation, "validation").follow_model(reader);
}

bool training_progress::finish_round(unsigned round) {
  const train_options& options = run_.options;
  std::vector<validation_scores> scores;
  for (scored_set& rows : validation_) {
    rows.add(std::span(run_.model.trees).last(run_.model.outputs()));
    scores.push_back(
        {measure_all(rows, asked_.empty() ? std::span(&own_, 1) : asked_), rows.margins()});
  }
  double loss = 0;
  if (options.early_stopping != 0) {
    const metric_value& last = scores.back().metrics.back();
    loss = last.is_maximised ? -last.value : last.value;
  }
  if (options.early_stopping == 0 || round == 1 || loss < best_loss_) {
    best_round_ = round;
    best_loss_ = loss;
  }
  bool is_last = round == options.rounds ||
                 (round != best_round_ && round - best_round_ >= options.early_stopping);
  if (is_followed_ && detail::is_true_of_any(
                          run_.ranks, options.after_round && !options.after_round(round, scores)))
    is_last = true;
  if (is_reported_ && (round == 1 || is_last || round % options.report_every == 0))
    report(round, scores);
  return !is_last;
}

void training_progress::report(unsigned round, std::span<const validation_scores> scores) {
  scored_set& training = training_();
  round_report made{run_.model.goal, round, training.measure(own_).value, std::nullopt};
  if (scores.empty()) {
    made.metrics = measure_all(training, asked_);
  } else if (asked_.empty()) {
    made.validation_loss = scores.back().metrics[0].value;
  } else {
    made.validation_loss = validation_.back().measure(own_).value;
    made.metrics = scores.back().metrics;
  }
  if (run_.options.on_round) run_.options.on_round(made);
}

}  // namespace twinfold::trees
