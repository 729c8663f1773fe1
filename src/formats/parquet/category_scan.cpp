#include "formats/parquet/category_scan.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/parquet/row_group_reader.hpp"

namespace twinfold::parquet {

using namespace detail;

void add_categories(table& files, std::size_t column, categories& all) {
  const field& described = files.field_at(column);
  const scan_plan plan(files, {{column, column_form::stored}});
  row_group_reader reader(plan);
  const auto add_row_group = [&](std::uint64_t rows, const table_file& file) {
    reader.seek(0);
    const column_view& dictionary = reader.column(0).dictionary();
    for (std::size_t i = 0, least = 0; i < dictionary.dictionary_size; ++i) {
      const std::size_t place = all.add(dictionary, i);
      if (described.is_ordered && place < std::exchange(least, place))
        throw input_error({file.name()},
                          "the row groups disagree on the order of the categories of column " +
                              quote_for_message(described.name),
                          "Write all files with the same categories.");
    }
    for (std::uint64_t row = 0, count = 0; row < rows; row += count) {
      count = std::min(reader.seek(row), rows - row);
      if (reader.column(0).has_codes()) continue;
      const column_view values = reader.read(0, count = std::min(count, column_batch::most_rows));
      for (std::size_t i = 0; i < count; ++i)
        if (!values.is_null(i)) all.add(values, i);
    }
  };
  for (std::size_t index = 0; index < files.files().size(); ++index) {
    const table_file& file = files.files()[index];
    for (std::size_t group = 0; group < file.row_groups.size(); ++group) {
      if (file.row_groups[group].rows == 0 || file.schema->find(column) == nullptr) continue;
      interruption_scope::poll();
      reader.open(index, group, nullptr);
      add_row_group(file.row_groups[group].rows, file);
    }
  }
}

}  // namespace twinfold::parquet
