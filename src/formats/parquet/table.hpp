// Parquet files as one table. Their columns are matched by name.
#pragma once
#include <map>
#include <mutex>

#include "core/threads.hpp"
#include "formats/bytes/byte_source.hpp"
#include "formats/column_source.hpp"
#include "formats/folders.hpp"
#include "formats/parquet/schema.hpp"

namespace twinfold::parquet {

/// Files with one schema share this.
struct file_schema {
  std::vector<file_column> columns;
  /// By the table's columns. It ends after the last that the file has.
  std::vector<const file_column*> by_table_column = {};

  const file_column* find(std::size_t column) const {
    return column < by_table_column.size() ? by_table_column[column] : nullptr;
  }
};

/// Where a row group's metadata lies in its file's footer.
struct row_group_entry {
  std::uint64_t rows;
  std::uint64_t offset;
  std::size_t size;
  std::size_t hash;  ///< Shows that the file has been replaced.
};

struct table_file {
  source origin;
  /// All of a pipe or an archive, which cannot be read from its end.
  std::shared_ptr<const std::string> held = {};
  std::uint64_t footer_start = 0;
  std::shared_ptr<file_schema> schema = {};
  bool has_type_orders = false;
  std::vector<row_group_entry> row_groups = {};
  std::uint64_t rows = 0;
  std::uint64_t rows_before = 0;

  std::string name() const { return detail::display_name(origin); }
  std::unique_ptr<detail::byte_source> open() const;
};

class table final : public detail::column_source {
 public:
  struct settings {
    bool allows_missing_columns = false;
    std::size_t most_bytes = 0;  ///< For a footer, or for a file that must be held.
    detail::thread_pool* threads = nullptr;
  };

  /// Reads all footers. `first` is the first file, decompressed. Throws input_error.
  table(const detail::file_list& list, detail::byte_source& first, const settings& chosen);

  const std::vector<table_file>& files() const { return files_; }
  /// The first so many of `names`; see `partition_column::is_listed`.
  std::size_t listed_columns() const { return listed_columns_; }
  /// Null where no folder is named for that column.
  const detail::field* partition_at(std::size_t column) const;

  const std::vector<std::string>& names() const override { return names_; }
  const detail::field& field_at(std::size_t column) override;
  std::optional<std::uint64_t> rows() const override { return rows_; }
  row_place locate(std::uint64_t row) const override;
  std::shared_ptr<const detail::categories> categories_of(std::size_t column) override;
  void complete_categories() override;

 private:
  void read_footers(detail::byte_source& first, const settings& chosen);
  void add_columns(file_schema& schema);
  detail::field unify(std::size_t column) const;

  std::vector<table_file> files_;
  std::uint64_t rows_ = 0;
  bool allows_missing_columns_;
  std::vector<std::string> names_;
  std::multimap<std::string, std::size_t> by_folded_name_;
  std::size_t listed_columns_ = 0;
  std::map<std::size_t, detail::field> partitions_;

  std::recursive_mutex mutex_;
  std::map<std::size_t, detail::field> fields_;
  std::map<std::size_t, std::shared_ptr<detail::categories>> categories_;
};

}  // namespace twinfold::parquet
