#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/opening/column_index.hpp"
#include "io/opening/open_source.hpp"

namespace twinfold::detail {

struct input_size {
  std::optional<std::uint64_t> stored;  ///< Nothing where a source is a pipe.
  bool is_packed = false;

  /// About what the workers will read, where that is known.
  std::optional<std::uint64_t> unpacked() const { return is_packed ? std::nullopt : stored; }
};

/// A column that was asked for, with the name that it was asked for by, or else the file's.
struct named_column {
  std::size_t position;
  std::string name;
};

/// What an `input` holds: its sources, and how to read them.
class input_plan {
 public:
  std::vector<source> sources;
  std::size_t dropped_sources = 0;  ///< Empty ones, which came before `sources`.
  record_kind kind = record_kind::lines;
  std::size_t item_size = 1;

  /// Of these, lines and words have only the encoding.
  table_options table = {};
  /// The first source, whose header names a table's columns. A pipe stays open here.
  open_source first = {};
  /// Positions in `first.columns`, and the names there.
  std::vector<std::size_t> selected = {};
  std::shared_ptr<const column_index> selected_names = {};
  std::uint32_t number_count = 0;      ///< At the end of `selected`.
  const row_screen* screen = nullptr;  ///< For those columns. It must outlast the runs.
  /// Rows of bare delimiters are data, and so are the empty lines of a table with one column.
  bool keeps_empty_rows = false;

  void select(std::vector<std::size_t> positions);
  /// As `table_input::find_columns`.
  std::vector<named_column> find_columns(std::string_view names) const;

  /// Throws for a source that is absent.
  input_size size() const;

  open_source open(std::size_t index, std::shared_ptr<source_log> log) const;

 private:
  open_source open_rows(std::size_t index) const;
  std::vector<selected_column> match_columns(const open_source& file) const;
};

}  // namespace twinfold::detail
