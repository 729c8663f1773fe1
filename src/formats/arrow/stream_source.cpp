#include "formats/arrow/stream_source.hpp"

#include <utility>

namespace twinfold::arrow {

using namespace detail;

class stream_source::printed_batch final : public typed_batch {
 public:
  printed_batch(const stream_source& source, batch rows)
      : source_(source), batch_(std::move(rows)) {}

  std::size_t rows() const override { return batch_.rows; }

  void write(cell_request cells, std::size_t first_row, std::size_t count,
             const cell_target& into) const override {
    source_.printers_.at({cells.column, cells.form})
        .write(batch_.columns[cells.column], first_row, count, into);
  }

 private:
  const stream_source& source_;
  batch batch_;
};

stream_source::stream_source(stream_reader reader, zone_rules zones)
    : reader_(std::move(reader)), zones_(std::move(zones)) {}

std::vector<typed_column> stream_source::columns() const {
  std::vector<typed_column> found;
  for (const field& each : fields()) found.push_back({each.name, each.values.kind()});
  return found;
}

std::vector<std::size_t> stream_source::columns_used() const {
  std::vector<std::size_t> used;
  used.reserve(printers_.size());
  for (const auto& [cells, printer] : printers_) used.push_back(cells.first);
  return used;
}

void stream_source::start(std::span<const cell_request> cells) {
  for (const auto [column, form] : cells) {
    printers_.try_emplace({column, form}, fields()[column], form, zones_);
    if (form == cell_form::key && fields()[column].indices) keys_.try_emplace(column);
  }
}

std::shared_ptr<const typed_batch> stream_source::next() {
  std::optional<batch> rows = reader_.next();
  if (!rows) return nullptr;
  merge_dictionaries(*rows);
  return std::make_shared<const printed_batch>(*this, std::move(*rows));
}

void stream_source::merge_dictionaries(const batch& rows) {
  for (auto& [column, key] : keys_) {
    const std::shared_ptr<const array>& values = rows.columns[column].dictionary;
    // `latest` keeps its buffers, so no others can have their addresses.
    if (key.latest && key.latest->buffers == values->buffers &&
        key.latest->offset == values->offset && key.latest->length == values->length)
      continue;
    key.latest = values;
    cell_printer({"", fields()[column].values}, cell_form::key)
        .for_each(*values, [&merged = key.merged](std::string_view cell) {
          if (!cell.empty()) merged.add(cell);
        });
  }
}

}  // namespace twinfold::arrow
