// Makes an Arrow table of a result's column batches.
#pragma once
#include <optional>
#include <string>
#include <unordered_map>

#include "formats/arrow/array_builder.hpp"
#include "formats/arrow/key_parser.hpp"
#include "formats/arrow/result_types.hpp"

namespace twinfold::arrow {

/// One batch of the table. All calls throw input_error for a value that its type cannot hold.
class batch_builder {
 public:
  /// `columns` must last. The other two are for keys that are converted.
  batch_builder(const std::vector<result_column>& columns, std::size_t most_rows,
                std::string_view date_format, std::string_view markers);

  void append(const detail::column_batch& rows);

 private:
  friend class result_builder;

  struct column_builder {
    array_builder values;
    std::optional<key_parser> parser = {};
    std::vector<std::pair<std::string, std::string>> spellings = {};  // Each value, and its text.
  };

  void append(std::size_t index, detail::column_view column, std::size_t rows);

  const std::vector<result_column>& columns_;
  std::vector<column_builder> builders_;
  std::size_t rows_ = 0;
};

class result_builder {
 public:
  /// `columns` must last.
  explicit result_builder(const std::vector<result_column>& columns);

  void add(batch_builder&& part);

  /// The names of the columns in which a double stands for a whole number that it is not.
  const std::vector<std::string>& rounded_columns() const { return rounded_; }
  table finish() && { return std::move(made_); }

 private:
  table made_;
  std::vector<std::shared_ptr<const array>> dictionaries_;
  std::vector<std::unordered_map<std::string, std::string>> spellings_;
  std::vector<std::string> rounded_;
};

}  // namespace twinfold::arrow
