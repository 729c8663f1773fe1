#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "cluster/collectives.hpp"
#include "core/byte_buffer.hpp"
#include "core/text.hpp"
#include "formats/bytes/destination.hpp"
#include "formats/plan_table.hpp"
#include "formats/result_writer.hpp"
#include "trees/data/find_features.hpp"
#include "trees/data/row_decoder.hpp"
#include "trees/data/scan_table.hpp"
#include "trees/predict/answer_columns.hpp"
#include "trees/predict/predictor.hpp"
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
  if (!options.base_margin.empty()) hints.add_list(options.base_margin, numbers);
  for (const feature& each : features)
    if (!each.name.empty()) hints.add({{each.name}, each.categories.empty() ? numbers : anything});
  hints.keeps_spaces = std::ranges::any_of(features, [](const feature& each) {
    return std::ranges::any_of(each.categories, [](auto& text) { return text.starts_with(' '); });
  });
  return hints;
}

std::vector<std::size_t> find_base_margins(const table_input& table, const std::string& names,
                                           std::size_t outputs) {
  if (names.empty()) return {};
  std::vector<std::size_t> found = table.find_columns(names);
  if (found.size() != outputs)
    throw usage_error(
        fmt::format("--base-margin names {}", detail::counted(found.size(), "column")),
        fmt::format("Give it {}, one for each of the model's outputs.", outputs));
  return found;
}

struct answering {
  const predictor& ready;
  const answer_columns& answers;
  bool on_gpu;
  // The counts of the columns of each kind.
  std::size_t kept_columns;
  std::size_t features;
  std::size_t base_margins;
};

/// What one thread holds of its chunk.
struct chunk_rows {
  decoding_notes notes;
  std::vector<float> features = {};  // With any base margins after each row's, until `answer`.
  std::vector<float> base_margins = {};
  std::string kept_text = {};
  std::vector<std::size_t> kept_ends = {0};  // Row by row.
  std::vector<bytes> kept = {};              // Column by column.
  std::vector<float> results = {};
  answer_columns::cells answered = {};

  void read(const detail::record_batch& batch, const row_decoder& decoder,
            std::size_t kept_columns) {
    const std::size_t held = features.size();
    features.resize(held + batch.count * decoder.width());
    decoder.decode(batch, features.data() + held, notes);
    for (std::size_t record = 0; record < batch.count; ++record)
      for (std::size_t i = 0; i < kept_columns; ++i)
        kept_ends.push_back(kept_text.append(std::string_view(batch.get<row>(record)[i])).size());
  }

  void part_base_margins(std::size_t rows, std::size_t width, std::size_t bases) {
    base_margins.resize(rows * bases);
    for (std::size_t row = 0; row < rows && bases != 0; ++row) {
      const float* cells = &features[row * (width + bases)];
      std::copy_n(cells + width, bases, &base_margins[row * bases]);
      std::memmove(&features[row * width], cells, width * sizeof(float));
    }
  }

  /// Answers the rows that have been read, and forgets them.
  void answer(const answering& how, detail::part_encoder& out) {
    const std::size_t kept_columns = how.kept_columns;
    const std::size_t rows = features.size() / (how.features + how.base_margins);
    part_base_margins(rows, how.features, how.base_margins);
    results.resize(rows * how.ready.results_per_row());
    const predicted_rows call{{features.data(), rows, how.features},
                              how.base_margins == 0 ? nullptr : base_margins.data(),
                              results.data()};
    how.on_gpu ? how.ready.through_gpu(call) : how.ready.on_this_thread(call);

    kept_text.append(sizeof(detail::byte_vector), '\0');
    kept.resize(rows * kept_columns);
    for (std::size_t cell = 0; cell < kept.size(); ++cell)
      kept[cell % kept_columns * rows + cell / kept_columns] = {
          kept_text.data() + kept_ends[cell], kept_ends[cell + 1] - kept_ends[cell]};
    std::vector<detail::column_view> views(kept_columns);
    for (std::size_t i = 0; i < kept_columns; ++i) views[i] = view_of_texts(kept.data() + i * rows);
    how.answers.add_views({results.data(), rows, how.ready.results_per_row()}, answered, views);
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
  const answer_columns answers(body, options);
  const predictor ready(body, options.kind, options.iteration_range, !options.base_margin.empty());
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
  const std::vector<std::size_t> bases =
      find_base_margins(table, options.base_margin, body.outputs());
  for (const std::size_t position : find_features(table, body.features, bases)) {
    const std::size_t i = columns.size();
    codes[i] = dictionary_of(body.features[i].categories);
    columns.push_back({position, role::feature, !codes[i].empty(), &codes[i]});
  }
  for (const std::size_t position : bases) columns.push_back({position, role::base_margin});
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
    workers[worker_index].answer(
        {ready, answers, on_gpu, kept.size(), body.features.size(), bases.size()}, *part);
    answered.add(chunk, std::move(part));
  };
  if (on_gpu) steps.usual_chunk_size = gpu_chunk_size;

  statistics stats = scan_in_order(decoder.input(), ctx, steps);
  writer->finish();
  flush();
  destination.commit();
  if (const std::string& warning = destination_of(destination).warning(); !warning.empty())
    stats.warnings.push_back(warning);
  warn_of_unseen(workers, body.features, stats);
  return stats;
}

}  // namespace twinfold::trees
