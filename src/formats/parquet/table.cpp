#include "formats/parquet/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "columns/widening.hpp"
#include "core/text.hpp"
#include "formats/bytes/decompress.hpp"
#include "formats/csv/opening/column_index.hpp"
#include "formats/first_failure.hpp"
#include "formats/parquet/category_scan.hpp"
#include "formats/parquet/footer.hpp"

namespace twinfold::parquet {

using namespace detail;

namespace {

std::shared_ptr<const std::string> held_in_memory(byte_source& stream, std::size_t most_bytes) {
  constexpr std::size_t step = 1 << 20;
  std::string all;
  for (std::size_t read = step; read == step;) {
    if (all.size() > most_bytes)
      throw fault{fmt::format("Parquet is read from its end, so a pipe or an archive of it must be "
                              "held in memory, and this has over {}",
                              size_text(most_bytes)),
                  "Give it as a plain file."};
    const std::size_t held = all.size();
    all.resize(held + step);
    all.resize(held + (read = stream.read(held, std::span(all).subspan(held))));
  }
  stream.throw_if_cut_short();
  return std::make_shared<const std::string>(std::move(all));
}

class schema_cache {
 public:
  std::shared_ptr<file_schema> find_or_add(const file_metadata& file) {
    const std::string key =
        fmt::format("{}{}{}", file.encoded_schema, file.is_from_spark, file.arrow_schema);
    const std::lock_guard lock(mutex_);
    std::shared_ptr<file_schema>& found = schemas_[key];
    if (!found) found = std::make_shared<file_schema>(file_schema{columns_of(file)});
    return found;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<file_schema>> schemas_;
};

void describe_file(table_file& file, byte_source& opened, std::size_t most_bytes,
                   schema_cache& schemas) {
  if (!opened.size()) {
    file.held = held_in_memory(opened, most_bytes);
    return describe_file(file, *file.open(), most_bytes, schemas);
  }
  const auto [bytes, start] = read_footer(opened, most_bytes);
  const file_metadata found = read_file_metadata(bytes);
  file.footer_start = start;
  file.schema = schemas.find_or_add(found);
  file.has_type_orders = found.has_type_orders;
  for (const auto& [rows, encoded] : found.row_groups) {
    expect((file.rows += rows) < most_rows, "it claims to have over 2^44 rows");
    file.row_groups.push_back({rows,
                               start + static_cast<std::size_t>(encoded.data() - bytes.data()),
                               encoded.size(), std::hash<std::string_view>()(encoded)});
  }
}

}  // namespace

std::unique_ptr<byte_source> table_file::open() const {
  return std::make_unique<byte_source>(held ? source::memory(*held, name()) : origin);
}

table::table(const file_list& list, byte_source& first, const settings& chosen)
    : allows_missing_columns_(chosen.allows_missing_columns) {
  for (const source& origin : list.files) files_.push_back({origin});
  read_footers(first, chosen);
  for (table_file& file : files_) {
    file.rows_before = std::exchange(rows_, rows_ + file.rows);
    if (rows_ >= most_rows)
      throw input_error({file.name()}, "the files have over 2^44 rows", "Read fewer at a time.");
    if (file.schema->by_table_column.empty()) add_columns(*file.schema);
  }
  listed_columns_ = names_.size();
  for (const auto& [described, is_listed] : list.partitions) {
    const auto own = by_folded_name_.find(fold_name(described.name));
    partitions_.emplace(own != by_folded_name_.end() ? own->second : names_.size(), described);
    if (own == by_folded_name_.end()) names_.push_back(described.name);
    if (is_listed) listed_columns_ = names_.size();
  }
}

void table::read_footers(byte_source& first, const settings& chosen) {
  schema_cache schemas;
  first_failure failure;
  const auto read = [&](std::size_t index) {
    table_file& file = files_[index];
    try {
      if (failure.is_at_or_before(index)) return;
      std::shared_ptr<byte_source> opened = index != 0 ? file.open() : nullptr;
      if (opened && !compression_of(*opened).empty()) opened = decompressed(std::move(opened));
      describe_file(file, opened ? *opened : first, chosen.most_bytes, schemas);
    } catch (const fault& found) {
      failure.offer(index, std::make_exception_ptr(error_of(found, file.name())));
    } catch (const input_error&) {
      failure.offer(index, std::current_exception());
    }
  };
  constexpr std::size_t files_per_thread = 16;
  thread_pool alone(1);
  thread_pool& threads = chosen.threads != nullptr ? *chosen.threads : alone;
  share_tasks(files_.size(),
              std::min<std::size_t>(threads.size(), files_.size() / files_per_thread + 1), threads,
              [&](std::size_t /*worker_index*/) { return read; });
  failure.rethrow();
}

// As in CSV, a name that matches none exactly may differ in its letter case.
void table::add_columns(file_schema& schema) {
  std::vector<const file_column*>& matched = schema.by_table_column;
  matched.resize(names_.size());
  const auto match = [&](const file_column& column, bool must_be_exact) {
    const auto [first, end] = by_folded_name_.equal_range(fold_name(column.described.name));
    const auto found = std::find_if(first, end, [&](const auto& each) {
      return matched[each.second] == nullptr &&
             (!must_be_exact || names_[each.second] == column.described.name);
    });
    if (found != end) matched[found->second] = &column;
    return found != end;
  };
  std::vector<const file_column*> left;
  for (const file_column& column : schema.columns)
    if (!match(column, true)) left.push_back(&column);
  std::erase_if(left, [&](const file_column* column) { return match(*column, false); });
  for (const file_column* column : left) {
    by_folded_name_.emplace(fold_name(column->described.name), names_.size());
    names_.push_back(column->described.name);
    matched.push_back(column);
  }
}

const field* table::partition_at(std::size_t column) const {
  const auto found = partitions_.find(column);
  return found != partitions_.end() ? &found->second : nullptr;
}

field table::unify(std::size_t column) const {
  const std::string label = "column " + quote_for_message(names_[column]);
  const field* const partition = partition_at(column);
  field common{names_[column], column_type()};
  const field* last = nullptr;
  const table_file* typed_by = nullptr;
  for (const table_file& file : files_) {
    const file_column* const own = file.schema->find(column);
    const field* found = own != nullptr ? &own->described : nullptr;
    if (found == nullptr && partition != nullptr && partition_of(file.origin, partition->name))
      found = partition;
    if (found == nullptr && file.rows != 0 && !allows_missing_columns_)
      throw input_error({file.name()}, "there is no " + label + " in this file",
                        "To count its cells as missing there, give --allow-missing-columns.");
    // Writers of no rows have had no values to take a type from.
    if (found == nullptr || (file.rows == 0 && rows_ != 0) || found == std::exchange(last, found))
      continue;
    const std::optional<column_type> wider = common_type(common.values, found->values);
    if (!wider)
      throw input_error(
          {file.name()},
          fmt::format("{} holds {}, but in {} it holds {}", label, describe(found->values),
                      printable(typed_by->name()), describe(common.values)),
          "Write all files with one type.");
    if (common.values.stored == storage::nulls) {
      common = *found;
      typed_by = &file;
    } else if (found->values.stored != storage::nulls) {
      if (!found->indices) common.indices.reset();
      common.is_ordered &= found->is_ordered;
      common.holds_numbers &= found->holds_numbers;
      common.values = *wider;
    }
  }
  common.name = names_[column];
  return common;
}

const field& table::field_at(std::size_t column) {
  const std::lock_guard lock(mutex_);
  if (!fields_.contains(column)) fields_.emplace(column, unify(column));
  return fields_.at(column);
}

column_source::row_place table::locate(std::uint64_t row) const {
  const table_file& file =
      *std::prev(std::ranges::upper_bound(files_, row, {}, &table_file::rows_before));
  return {file.name(), row - file.rows_before};
}

std::shared_ptr<const categories> table::categories_of(std::size_t column) {
  const std::lock_guard lock(mutex_);
  if (categories_.contains(column)) return categories_.at(column);
  const auto found = std::make_shared<categories>();
  if (field_at(column).is_ordered) add_categories(*this, column, *found);
  return categories_[column] = found;
}

void table::complete_categories() {
  const std::lock_guard lock(mutex_);
  for (const auto& [column, found] : categories_)
    if (!field_at(column).is_ordered) add_categories(*this, column, *found);
}

}  // namespace twinfold::parquet
