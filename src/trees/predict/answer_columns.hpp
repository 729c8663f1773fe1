// The columns that a model's results become.
#pragma once
#include <span>
#include <string>
#include <vector>

#include "formats/result_writer.hpp"
#include "trees/model/model_body.hpp"
#include "twinfold/trees/predict.hpp"

namespace twinfold::trees {

detail::column_view view_of_texts(const bytes* texts);

class answer_columns {
 public:
  /// Throws usage_error where `options.only` does not suit the rest.
  answer_columns(const model::body& trained, const predict_options& options);

  void add_names(std::vector<detail::output_column>& columns) const;

  /// What the views of some rows' answers point into.
  struct cells {
    std::vector<bytes> labels;
    std::vector<float> numbers;  ///< A column at a time, as are the leaves.
    std::vector<std::int32_t> leaves;
  };

  void add_views(matrix_view<const float> results, cells& into,
                 std::vector<detail::column_view>& views) const;

 private:
  /// Like "_spam" or "_0.9", for each output; or one empty text.
  std::vector<std::string> suffixes() const;
  std::vector<std::string> names_of_numbers() const;

  const model::body& trained_;
  const predict_options& options_;
  bool has_label_;
  std::vector<std::string> padded_labels_;
};

}  // namespace twinfold::trees
