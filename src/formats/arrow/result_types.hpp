// The types of a report's columns, which follow from the query and never from the values.
#pragma once
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/arrow/stream_source.hpp"
#include "formats/table_writer.hpp"

namespace twinfold::arrow {

struct result_options {
  /// Null where the input was text.
  const stream_source* source = nullptr;
  /// Whether the keys are lines or words, among which no null is counted.
  bool counts_texts = false;
  bool is_exact = false;
  std::optional<unsigned> round = {};
  /// For keys that are text, by their names in the result.
  std::vector<std::pair<std::string, type>> key_types = {};
  std::string date_format = {};
  std::vector<std::string> missing = {};
};

struct result_column {
  enum class spelling {
    plain,
    typed_cell,  ///< As typed_source.hpp has it.
  };

  field made;
  result_column::spelling spelling = spelling::plain;
  bool is_converted = false;  ///< By `key_types`, after it was grouped as text.
  const dictionary* categories = nullptr;
};

/// Throws usage_error for a wrong key type.
std::vector<result_column> result_columns(const std::vector<detail::output_column>& columns,
                                          const result_options& options);

}  // namespace twinfold::arrow
