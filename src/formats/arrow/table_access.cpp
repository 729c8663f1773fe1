#include "formats/arrow/table_access.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

class replayed_stream {
 public:
  replayed_stream(batch_stream stream, std::string name)
      : stream_(std::move(stream)), name_(std::move(name)) {}

  const std::vector<field>& fields() const { return stream_.fields; }

  std::optional<batch> batch_at(std::size_t index) {
    if (index == 0 && taken_ == 1) return first_;
    if (index != taken_++)
      throw input_error({name_}, "its stream has been read already", "Make a new one.");
    std::optional<batch> found = stream_.next();
    if (found && found->columns.size() != fields().size())
      throw misfit(name_, "it has another number of columns");
    first_ = index == 0 ? found : std::nullopt;
    return found;
  }

 private:
  batch_stream stream_;
  std::string name_;
  std::optional<batch> first_;
  std::size_t taken_ = 0;
};

/// Cuts columns wherever one of them starts a chunk.
class zipped_columns {
 public:
  zipped_columns(std::vector<std::shared_ptr<const table>> columns, std::uint64_t rows)
      : columns_(std::move(columns)), cursors_(columns_.size()), left_(rows) {}

  std::optional<batch> operator()() {
    if (left_ == 0) return std::nullopt;
    batch made{left_};
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      for (cursor& at = cursors_[i]; at.row == chunk_of(i).rows;) at = {at.chunk + 1, 0};
      made.rows = std::min(made.rows, chunk_of(i).rows - cursors_[i].row);
      made.gpu = chunk_of(i).gpu;
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      array& part = made.columns.emplace_back(chunk_of(i).columns[0]);
      part.offset += std::exchange(cursors_[i].row, cursors_[i].row + made.rows);
      part.length = made.rows;
    }
    left_ -= made.rows;
    return made;
  }

 private:
  struct cursor {
    std::size_t chunk = 0;
    std::size_t row = 0;
  };

  const batch& chunk_of(std::size_t column) const {
    return columns_[column]->batches[cursors_[column].chunk];
  }

  std::vector<std::shared_ptr<const table>> columns_;
  std::vector<cursor> cursors_;
  std::uint64_t left_;
};

}  // namespace

table_access access_stream(batch_stream stream, const std::string& name) {
  const bool may_be_on_gpu = stream.may_be_on_gpu;
  const auto shared = std::make_shared<replayed_stream>(std::move(stream), name);
  table_access access;
  for (const field& each : shared->fields()) access.names.push_back(each.name);
  access.describe = [shared](std::size_t column) { return shared->fields()[column]; };
  access.open = [shared](std::span<const std::size_t> columns) {
    return [shared, wanted = std::vector(columns.begin(), columns.end()),
            index = std::size_t{0}]() mutable {
      std::optional<batch> found = shared->batch_at(index++);
      if (!found) return found;
      const std::vector<array> all = std::exchange(found->columns, {});
      for (const std::size_t column : wanted) found->columns.push_back(all[column]);
      return found;
    };
  };
  if (const auto first = may_be_on_gpu ? shared->batch_at(0) : std::nullopt; first && first->gpu)
    access.place = {*first->gpu, nullptr};
  return access;
}

table_access access_columns(std::vector<std::string> names, std::uint64_t rows,
                            std::function<batch_stream(std::size_t)> load,
                            const std::string& name) {
  const auto loaded = std::make_shared<std::map<std::size_t, std::shared_ptr<const table>>>();
  const auto column_at = [=, load = std::move(load)](std::size_t column) {
    if (loaded->contains(column)) return loaded->at(column);
    table found = read_all(load(column), name);
    found.fields[0].name = names[column];
    if (found.rows() != rows)
      throw input_error(
          {name},
          fmt::format("column {} has {}, but the first has {}", quote_for_message(names[column]),
                      counted(found.rows(), "row"), rows),
          "Give all columns one length.");
    return (*loaded)[column] = std::make_shared<const table>(std::move(found));
  };
  const auto open = [=](std::span<const std::size_t> columns) {
    std::vector<std::shared_ptr<const table>> tables(columns.size());
    std::ranges::transform(columns, tables.begin(), column_at);
    return zipped_columns(std::move(tables), rows);
  };
  return {std::move(names), [=](std::size_t column) { return column_at(column)->fields[0]; }, open,
          rows};
}

batch_stream stream_of_array(column_type type, array values, std::optional<int> gpu) {
  std::optional only = batch{values.length, {std::move(values)}, gpu};
  return {{{"", std::move(type)}},
          [only]() mutable { return std::exchange(only, std::nullopt); },
          gpu.has_value()};
}

}  // namespace twinfold::arrow
