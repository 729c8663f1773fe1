#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/open_source.hpp"

namespace twinfold::detail {

/// What an `input` holds: its sources, and how to read them.
class input_plan {
 public:
  std::vector<source> sources;
  record_kind kind = record_kind::lines;
  std::size_t item_size = 1;

  table_options table = {};
  /// The first source, whose header names a table's columns. A pipe stays open here.
  open_source first = {};
  /// Positions in `first.columns`.
  std::vector<std::size_t> selected = {};
  std::uint32_t number_count = 0;  ///< At the end of `selected`.

  /// The size of all sources; nothing where one is a pipe. Throws for one that is absent.
  std::optional<std::uint64_t> total_size() const;

  open_source open(std::size_t index) const;

 private:
  std::vector<selected_column> match_columns(const open_source& file) const;
};

/// The place of the column called `name`, if there is one. Throws input_error where two are.
std::optional<std::size_t> find_column(const std::vector<std::string>& columns,
                                       std::string_view name, const std::string& file);

/// The error for a name that is not among `columns`.
[[noreturn]] void throw_unknown_column(const std::vector<std::string>& columns,
                                       std::string_view name, const std::string& file);

}  // namespace twinfold::detail
