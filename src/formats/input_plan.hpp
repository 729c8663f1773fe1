#pragma once
#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/column_source.hpp"
#include "formats/csv/opening/column_index.hpp"
#include "formats/csv/opening/open_source.hpp"
#include "formats/csv/sample_filter.hpp"

namespace twinfold::detail {

struct input_size {
  std::optional<std::uint64_t> stored;  ///< Nothing where a source is a pipe.
  bool is_compressed = false;

  /// About what the workers will read, where that is known.
  std::optional<std::uint64_t> decompressed() const {
    return is_compressed ? std::nullopt : stored;
  }
};

/// A place between two records. The offset 0 is before a source, and before its header.
struct input_place {
  std::size_t source = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const input_place&) const = default;
};

/// One rank's stretch of an input. The lines of a source that it enters midway are counted from
/// `unknown_line`, which is above any real one, until the ranks before it have counted theirs.
struct input_share {
  static constexpr std::uint64_t unknown_line = std::uint64_t{1} << 62;

  input_place begin = {};
  input_place end = {~std::size_t{0}, 0};

  bool has_part_of(std::size_t source) const {
    return begin < end && source >= begin.source && input_place{source, 0} < end;
  }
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
  table_hints hints = {};
  /// The first source, whose header names a table's columns. A pipe stays open here.
  open_source first = {};
  /// Positions in `first.columns`, and the names there.
  std::vector<std::size_t> selected = {};
  std::shared_ptr<const column_index> selected_names = {};
  std::uint32_t number_count = 0;  ///< At the end of `selected`.
  /// Rows of bare delimiters are data, and so are the empty lines of a table with one column.
  bool keeps_empty_rows = false;

  // For a job that takes column batches.
  bool takes_columns = false;
  std::vector<column_request> requests = {};
  std::vector<std::uint32_t> batch_columns = {};  ///< As in `record_layout`.
  const sample_filter* filter = nullptr;          ///< It must outlast the runs.

  /// Null for text. A column source is the only one of its plan.
  column_source* typed() const { return sources.empty() ? nullptr : column_source_of(sources[0]); }

  void select(std::vector<std::size_t> positions);
  /// Narrows it to what a job that takes column batches has asked for, by places in `selected`.
  void request(std::vector<column_request> columns);

  /// As `table_input::find_columns`.
  std::vector<named_column> find_columns(std::string_view names) const;

  /// Throws for a source that is absent.
  input_size size(const input_share& share = {}) const;

  open_source open(std::size_t index, std::shared_ptr<source_log> log,
                   std::size_t longest = longest_record) const;

 private:
  // For delimited text, in csv/opening/open_rows.cpp.
  open_source open_rows(std::size_t index, std::size_t longest) const;
  std::vector<selected_column> match_columns(const open_source& file) const;
};

/// `rows`, for a job that knows which columns it will ask for.
table_input plan_rows(std::vector<source> sources, const table_options& options,
                      const table_hints& hints);
/// The same with another way to open the sources that may be the first to have a header.
table_input plan_rows(std::vector<source> sources, const table_options& options,
                      const table_hints& hints,
                      const std::function<open_source(const source&)>& open);

}  // namespace twinfold::detail
