#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "cluster/collectives.hpp"
#include "core/byte_buffer.hpp"
#include "core/text.hpp"
#include "formats/bytes/destination.hpp"
#include "formats/plan_table.hpp"
#include "formats/result_writer.hpp"
#include "trees/data/row_decoder.hpp"
#include "trees/data/scan_table.hpp"
#include "trees/model/model_body.hpp"
#include "trees/use_gpu.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/trees/predict.hpp"

namespace twinfold::trees {
namespace {

using detail::quote_for_message;

constexpr std::size_t gpu_chunk_size = std::size_t{4} << 20;

table_input with_empty_rows(const table_input& table) {
  auto plan = std::make_shared<detail::input_plan>(plan_of(table));
  plan->keeps_empty_rows = true;
  return table_input(std::move(plan));
}

detail::table_hints hints_of(std::span<const feature> features, const predict_options& options,
                             const context& ctx) {
  using enum detail::asked_column::content;
  detail::table_hints hints{std::vector<detail::asked_column>(), ctx.options().temp_dir};
  for (const std::string& names : options.keep) hints.add_list(names);
  for (const feature& each : features)
    if (!each.name.empty()) hints.add({{each.name}, each.categories.empty() ? numbers : anything});
  hints.keeps_spaces = std::ranges::any_of(features, [](const feature& each) {
    return std::ranges::any_of(each.categories, [](auto& text) { return text.starts_with(' '); });
  });
  return hints;
}

/// By name. A model without names takes XGBoost's f0, f1 and so on, or else all columns in order.
std::vector<std::size_t> find_features(const table_input& table,
                                       std::span<const feature> features) {
  const detail::column_index& index = *plan_of(table).selected_names;
  const bool has_names = std::ranges::any_of(features, [](auto& f) { return !f.name.empty(); });
  const bool goes_by_order = !has_names && !index.has("f0");
  if (goes_by_order && index.names().size() != features.size())
    throw input_error({detail::display_name(plan_of(table).sources[0])},
                      fmt::format("the table has {}, and the model {} with no names",
                                  detail::counted(index.names().size(), "column"),
                                  detail::counted(features.size(), "feature")),
                      "Give just those columns in their order, or name them f0, f1 and so on.");
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < features.size(); ++i) {
    const std::string name = has_names ? features[i].name : fmt::format("f{}", i);
    const std::optional<std::size_t> found = goes_by_order ? i : plan_of(table).find_name(name);
    if (!found) index.throw_unknown(name);
    positions.push_back(*found);
  }
  return positions;
}

detail::column_view view_of_texts(const bytes* texts) {
  return {.stored = detail::storage::pointed_text,
          .width = sizeof(bytes),
          .values = reinterpret_cast<const char*>(texts)};
}

/// The columns that a model's results become.
class answer_columns {
 public:
  answer_columns(const model::body& trained, answer only)
      : trained_(trained),
        has_label_(is_classifier(trained.goal) && only != answer::probability),
        has_numbers_(only != answer::label) {
    if (only != answer::all && !is_classifier(trained.goal))
      throw usage_error(fmt::format("--only is for classifiers, and this model's objective is {}",
                                    name_of(trained.goal)),
                        "Leave it out.");
    for (const std::string& label : trained.classes)
      padded_labels_.push_back(label + std::string(sizeof(detail::byte_vector), '\0'));
  }

  void add_names(std::vector<detail::output_column>& columns) const {
    const auto add_numbers = [&](const std::string& name) {
      columns.push_back({name, true, detail::column_role::key, {"", detail::column_type("f")}});
    };
    if (has_label_) columns.push_back({"label"});
    if (!has_numbers_) return;
    if (trained_.goal == objective::softmax)
      for (const std::string& label : trained_.classes) add_numbers("probability_" + label);
    else
      add_numbers(is_classifier(trained_.goal) ? "probability" : "prediction");
  }

  /// What the views of some rows' answers point into.
  struct cells {
    std::vector<bytes> labels;
    std::vector<float> numbers;  ///< A column at a time.
  };

  void add_views(std::span<const float> results, cells& into,
                 std::vector<detail::column_view>& views) const {
    const std::size_t outputs = trained_.outputs();
    const std::size_t rows = results.size() / outputs;
    into.labels.resize(has_label_ ? rows : 0);
    for (std::size_t row = 0; row < into.labels.size(); ++row) {
      const std::span<const float> values = results.subspan(row * outputs, outputs);
      const std::size_t best = trained_.goal == objective::logistic
                                   ? (values[0] > 0.5F ? 1 : 0)
                                   : std::ranges::max_element(values) - values.begin();
      into.labels[row] = {padded_labels_[best].data(), trained_.classes[best].size()};
    }
    if (has_label_) views.push_back(view_of_texts(into.labels.data()));
    into.numbers.resize(results.size());
    for (std::size_t output = 0; has_numbers_ && output < outputs; ++output) {
      float* const column = into.numbers.data() + output * rows;
      for (std::size_t row = 0; row < rows; ++row) column[row] = results[row * outputs + output];
      views.push_back(detail::column_type("f").view_of(column));
    }
  }

 private:
  const model::body& trained_;
  bool has_label_;
  bool has_numbers_;
  std::vector<std::string> padded_labels_;
};

/// What one thread holds of its chunk.
struct chunk_rows {
  decoding_notes notes;
  std::vector<float> features = {};
  std::string kept_text = {};
  std::vector<std::size_t> kept_ends = {0};  // Row by row.
  std::vector<bytes> kept = {};              // Column by column.
  std::vector<float> results = {};
  answer_columns::cells answered = {};

  void read(const detail::record_batch& batch, const row_decoder& decoder,
            std::size_t kept_columns) {
    const std::size_t held = features.size();
    features.resize(held + batch.count * decoder.features());
    decoder.decode(batch, {features.data() + held}, notes);
    for (std::size_t record = 0; record < batch.count; ++record)
      for (std::size_t i = 0; i < kept_columns; ++i)
        kept_ends.push_back(kept_text.append(std::string_view(batch.get<row>(record)[i])).size());
  }

  /// Answers the rows that have been read, and forgets them.
  void answer(const model::body& trained, bool on_gpu, const answer_columns& answers,
              std::size_t kept_columns, detail::part_encoder& out) {
    const std::size_t width = trained.features.size();
    const std::size_t rows = features.size() / width;
    const std::uint32_t outputs = trained.outputs();
    results.resize(rows * outputs);
    (on_gpu ? predict_through_gpu : predict_on_this_thread)(
        {trained.flat, outputs, trained.goal, {features.data(), rows, width}, results.data()});

    kept_text.append(sizeof(detail::byte_vector), '\0');
    kept.resize(rows * kept_columns);
    for (std::size_t cell = 0; cell < kept.size(); ++cell)
      kept[cell % kept_columns * rows + cell / kept_columns] = {
          kept_text.data() + kept_ends[cell], kept_ends[cell + 1] - kept_ends[cell]};
    std::vector<detail::column_view> views(kept_columns);
    for (std::size_t i = 0; i < kept_columns; ++i) views[i] = view_of_texts(kept.data() + i * rows);
    answers.add_views(results, answered, views);
    out.add_rows({rows, views.data(), views.size()});
    features.clear();
    kept_text.clear();
    kept_ends.resize(1);
  }
};

/// A column that is copied from Parquet to Parquet keeps its type, where its text can be read as
/// that.
std::vector<arrow::result_column> types_of(const std::vector<detail::output_column>& header,
                                           const std::vector<std::size_t>& kept,
                                           detail::column_source* typed) {
  std::vector<arrow::result_column> columns = arrow::result_columns(header, {}, {});
  for (std::size_t i = 0; typed != nullptr && i < kept.size(); ++i) {
    const detail::column_type& type = typed->field_at(kept[i]).values;
    if ((type.is_number() && type.stored != detail::storage::nulls) || type.has_date() ||
        type.means == detail::meaning::flag)
      columns[i] = {{columns[i].made.name, type}, true};
  }
  return columns;
}

/// A reorder buffer: writes the chunks by their numbers, in whatever order threads bring them.
class ordered_chunks {
 public:
  explicit ordered_chunks(detail::result_writer::sink write) : write_(std::move(write)) {}

  void add(std::uint64_t number, std::unique_ptr<detail::part_encoder> rows) {
    const std::lock_guard lock(mutex_);
    early_.emplace(number, std::move(rows));
    // A chunk that fails to be written leaves a gap, so that none after it is.
    for (; const auto next = early_.extract(written_); ++written_) write_(next.mapped()->encoded());
  }

 private:
  detail::result_writer::sink write_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::unique_ptr<detail::part_encoder>> early_;
  std::uint64_t written_ = 0;
};

void warn_of_unseen(std::span<const chunk_rows> workers, std::span<const feature> features,
                    statistics& stats) {
  for (std::size_t i = 0; i < features.size(); ++i) {
    std::uint64_t count = 0;
    for (const chunk_rows& each : workers) count += each.notes.unseen[i];
    if (count != 0)
      stats.warnings.push_back(
          fmt::format("column {} has {} whose category the model has not seen, counted as missing",
                      quote_for_message(features[i].name), detail::counted(count, "cell")));
  }
}

}  // namespace

statistics predict(const model& trained, std::vector<source> sources, output destination,
                   const predict_options& options, const context& ctx) {
  const model::body& body = body_of(trained);
  const answer_columns answers(body, options.only);
  // Reading takes longer than predicting, so a GPU is used only where it is asked for.
  const bool on_gpu = ctx.options().device == device::gpu || ctx.options().device == device::both;
  communicator& alone = detail::or_alone(nullptr);
  if (on_gpu) use_gpu(ctx, alone);
  if (sources.empty()) throw usage_error("no table was given", "Name at least one file.");
  const table_input table =
      with_empty_rows(detail::plan_rows(detail::list_files(std::move(sources)), options.table,
                                        hints_of(body.features, options, ctx)));

  std::vector<std::size_t> kept;
  std::vector<detail::output_column> header;
  for (const std::string& names : options.keep)
    for (const detail::named_column& column : plan_of(table).find_columns(names)) {
      kept.push_back(column.position);
      header.push_back({column.name});
    }
  answers.add_names(header);

  std::vector<dictionary> codes(body.features.size());
  std::vector<column_reading> columns;
  for (const std::size_t position : find_features(table, body.features)) {
    const std::size_t i = columns.size();
    codes[i] = dictionary_of(body.features[i].categories);
    columns.push_back({position, role::feature, !codes[i].empty(), &codes[i]});
  }
  const row_decoder decoder(table, columns, false, kept);

  // The header waits for the first rows, so that a table which fails at once prints nothing.
  std::string unwritten;
  const auto writer =
      detail::make_writer(destination.format(), header,
                          {.types = [&] { return types_of(header, kept, plan_of(table).typed()); }},
                          [&](std::string_view text) { unwritten += text; });
  const auto flush = [&] {
    destination.write(unwritten);
    unwritten.clear();
  };
  ordered_chunks answered([&](std::string_view encoded) {
    writer->write(encoded);
    flush();
  });
  std::vector<chunk_rows> workers(ctx.options().threads, {decoding_notes(columns.size())});
  scan_steps steps;
  steps.add = [&](const detail::record_batch& batch, std::size_t worker_index) {
    workers[worker_index].read(batch, decoder, kept.size());
  };
  steps.try_out = [&](const detail::record_batch& batch) { decoder.try_out(batch); };
  steps.end_chunk = [&](std::uint64_t chunk, std::size_t worker_index) {
    if (on_gpu) use_gpu(ctx, alone);
    std::unique_ptr<detail::part_encoder> part = writer->make_encoder();
    workers[worker_index].answer(body, on_gpu, answers, kept.size(), *part);
    answered.add(chunk, std::move(part));
  };
  if (on_gpu) steps.usual_chunk_size = gpu_chunk_size;

  statistics stats;
  scan_table(decoder.input(), ctx, alone, steps, stats);
  writer->finish();
  flush();
  destination.commit();
  if (const std::string& warning = destination_of(destination).warning(); !warning.empty())
    stats.warnings.push_back(warning);
  warn_of_unseen(workers, body.features, stats);
  return stats;
}

}  // namespace twinfold::trees
