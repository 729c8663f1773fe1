#include "trees/predict/answer_columns.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/byte_buffer.hpp"
#include "trees/predict/predictor.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

template <class T>
void add_by_column(matrix_view<const float> results, std::vector<T>& cells, const char* type,
                   std::vector<detail::column_view>& views) {
  cells.resize(results.rows * results.width);
  for (std::size_t i = 0; i < results.width; ++i) {
    T* const column = cells.data() + i * results.rows;
    for (std::size_t row = 0; row < results.rows; ++row)
      column[row] = static_cast<T>(results.data[row * results.width + i]);
    views.push_back(detail::column_type(type).view_of(column));
  }
}

}  // namespace

detail::column_view view_of_texts(const bytes* texts) {
  return {.stored = detail::storage::pointed_text,
          .width = sizeof(bytes),
          .values = reinterpret_cast<const char*>(texts)};
}

answer_columns::answer_columns(const model::body& trained, const predict_options& options)
    : trained_(trained),
      options_(options),
      has_label_(is_classifier(trained.goal) && options.kind == prediction::value &&
                 options.only != answer::probability) {
  if (options.only != answer::all && !is_classifier(trained.goal))
    throw usage_error(fmt::format("--only is for classifiers, and this model's objective is {}",
                                  name_of(trained.goal)),
                      "Leave it out.");
  if (options.only != answer::all && options.kind != prediction::value)
    throw usage_error("--only does not go with --explain, --output-margin or --apply",
                      "Leave it out.");
  for (const std::string& label : trained.classes)
    padded_labels_.push_back(label + std::string(sizeof(detail::byte_vector), '\0'));
}

std::vector<std::string> answer_columns::suffixes() const {
  std::vector<std::string> all(trained_.outputs());
  for (std::size_t i = 0; i < all.size() && all.size() > 1; ++i)
    all[i] = trained_.goal == objective::softmax ? '_' + trained_.classes[i]
                                                 : fmt::format("_{}", trained_.quantiles[i]);
  return all;
}

std::vector<std::string> answer_columns::names_of_numbers() const {
  std::vector<std::string> names;
  if (options_.kind == prediction::leaves) {
    for (const tree& each : trees_in(trained_, options_.iteration_range))
      names.push_back(fmt::format("leaf_{}", &each - trained_.trees.data()));
    return names;
  }
  const char* stem = options_.kind == prediction::contributions ? "bias"
                     : options_.kind == prediction::margin      ? "margin"
                     : is_classifier(trained_.goal)             ? "probability"
                                                                : "prediction";
  for (const std::string& suffix : suffixes()) {
    for (std::size_t i = 0;
         i < trained_.features.size() && options_.kind == prediction::contributions; ++i) {
      const std::string& name = trained_.features[i].name;
      names.push_back(
          fmt::format("shap{}_{}", suffix, name.empty() ? fmt::format("f{}", i) : name));
    }
    names.push_back(stem + suffix);
  }
  return names;
}

void answer_columns::add_names(std::vector<detail::output_column>& columns) const {
  if (has_label_) columns.push_back({"label"});
  if (options_.only == answer::label) return;
  const detail::column_type type(options_.kind == prediction::leaves ? "i" : "f");
  for (const std::string& name : names_of_numbers())
    columns.push_back({name, true, detail::column_role::key, {"", type}});
}

void answer_columns::add_views(matrix_view<const float> results, cells& into,
                               std::vector<detail::column_view>& views) const {
  into.labels.resize(has_label_ ? results.rows : 0);
  for (std::size_t row = 0; row < into.labels.size(); ++row) {
    const std::span values(results.data + row * results.width, results.width);
    const std::size_t best = trained_.goal == objective::logistic
                                 ? (values[0] > 0.5F ? 1 : 0)
                                 : std::ranges::max_element(values) - values.begin();
    into.labels[row] = {padded_labels_[best].data(), trained_.classes[best].size()};
  }
  if (has_label_) views.push_back(view_of_texts(into.labels.data()));
  if (options_.kind == prediction::leaves)
    add_by_column(results, into.leaves, "i", views);
  else if (options_.only != answer::label)
    add_by_column(results, into.numbers, "f", views);
}

}  // namespace twinfold::trees
