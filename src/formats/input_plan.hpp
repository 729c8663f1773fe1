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
#include "formats/folders.hpp"
#include "formats/jsonl/field_names.hpp"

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
  /// All of the table's: those of its files, and then those of its folders.
  std::vector<std::string> all_columns = {};
  std::vector<partition_column> partitions = {};
  /// For JSON, whose first lines need not have all its fields. These follow `all_columns`, as they
  /// are asked for. Null once some have been selected.
  std::shared_ptr<jsonl::field_names> unlisted_fields = {};
  /// Until some are selected, the columns that are not listed can be found by name.
  bool has_selection = false;
  /// Positions in `all_columns`, and the names there.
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

  bool is_parquet() const;
  bool is_json() const {
    return kind == record_kind::rows && typed() == nullptr &&
           first.layout.kind == record_kind::lines && first.has_header;
  }

  /// Starts a table off with its first so many columns.
  void select_listed(std::size_t count);
  /// By places in `selected`, or as `find_columns` gives them. Throws usage_error for others.
  void select(std::vector<std::size_t> positions);
  /// Narrows it to what a job that takes column batches has asked for, by places in `selected`.
  void request(std::vector<column_request> wanted);

  /// As `table_input::find_columns`.
  std::vector<named_column> find_columns(std::string_view names) const;
  /// The same for one name or number.
  named_column find_column(std::string_view name) const;
  /// By name alone. In JSON any name is found, and is an error only once no line has had it.
  std::optional<std::size_t> find_name(std::string_view name) const;
  /// Whether a name is known to be a column's.
  bool has_column(std::string_view name) const;
  /// Whether the files seem to have other values in a partition column than their folders say.
  bool overrides_partition(const std::string& name) const;

  /// Throws for a source that is absent.
  input_size size(const input_share& share = {}) const;

  open_source open(std::size_t index, std::shared_ptr<source_log> log,
                   std::size_t longest = longest_record) const;

 private:
  std::size_t column_at(std::size_t position) const;
  void name_selected();
  // For delimited text, in csv/opening/open_rows.cpp.
  open_source open_rows(std::size_t index, std::size_t longest) const;
  void match_columns(const source& origin, open_source& file) const;
  // For JSON, in jsonl/open_lines.cpp.
  open_source open_objects(std::size_t index, std::size_t longest) const;
};

}  // namespace twinfold::detail
