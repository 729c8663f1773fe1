#include "formats/parquet/row_group_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "columns/printing.hpp"
#include "core/text.hpp"
#include "formats/parquet/footer.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::parquet {

using namespace detail;

namespace {

/// The least and the greatest value, where they can be trusted.
value_statistics::bounds trusted_bounds(const value_statistics& found, const file_column& column,
                                        bool has_type_orders) {
  const physical_type physical = column.physical.type;
  if (physical == physical_type::int96 || physical == physical_type::boolean || found.is_cut_off)
    return {};
  const bool is_signed = physical < physical_type::bytes &&
                         column.described.values.stored != storage::unsigned_integers;
  if (found.in_type_order.least && (has_type_orders || is_signed)) return found.in_type_order;
  return is_signed ? found.in_signed_order : value_statistics::bounds();
}

}  // namespace

scan_plan::scan_plan(table& of, std::vector<column_request> wanted)
    : files(of), requests(std::move(wanted)) {
  for (const auto [column, form] : requests) {
    const field& described = files.field_at(column);
    targets.emplace_back(described, form,
                         form == column_form::place ? files.categories_of(column).get() : nullptr);
  }
}

input_error row_group_reader::error_in_row_group(const fault& found) const {
  return error_of(found, file_->name(), fmt::format("row group {}", row_group_));
}

auto row_group_reader::in_column(std::size_t request, auto&& work) {
  try {
    return work();
  } catch (const fault& found) {
    throw error_of(
        found, file_->name(),
        fmt::format("row group {}, column {}", row_group_,
                    quote_for_message(plan_.files.names()[plan_.requests[request].column])));
  }
}

void row_group_reader::open(std::size_t file, std::size_t row_group, shared_pages* shared) {
  row_group_ = row_group;
  if (const table_file* const next = &plan_.files.files()[file]; next != file_ || !bytes_) {
    bytes_.reset();
    bytes_ = (file_ = next)->open();
  }
  pages_.file = bytes_.get();
  pages_.file_index = file;
  pages_.data_end = file_->footer_start;
  pages_.shared = shared;
  pages_.largest_page = plan_.largest_page;
  const row_group_entry& entry = file_->row_groups[row_group];
  metadata_.resize(entry.size);
  if (!bytes_->size() || bytes_->read(entry.offset, metadata_) != entry.size ||
      std::hash<std::string_view>()(metadata_) != entry.hash)
    throw input_error({file_->name()}, "it has changed since it was opened",
                      "Run again once nothing else is writing to it.");
  try {
    list_chunks(metadata_, chunks_);
  } catch (const fault& found) {
    throw error_in_row_group(found);
  }
  for (std::size_t request = 0; request < columns_.size(); ++request)
    in_column(request, [&] { start_column(request); });
}

void row_group_reader::start_column(std::size_t request) {
  requested_column& column = columns_[request];
  const column_target& target = plan_.targets[request];
  column.own = file_->schema->find(plan_.requests[request].column);
  if (column.own == nullptr) return start_partition(request);
  if (column.own->described.values.stored == storage::nulls) {
    column.own = nullptr;
    return column.reader.start_constant(target, nullptr, target.layout);
  }
  expect(column.own->chunk < chunks_.size(), "a row group lacks a column");
  column.chunk = read_chunk_metadata(chunks_[column.own->chunk]);
  expect(column.chunk.values == file_->row_groups[row_group_].rows,
         "a column has another number of rows than its row group");
  column.reader.start(pages_, column.chunk, *column.own, target);
}

void row_group_reader::start_partition(std::size_t request) {
  requested_column& column = columns_[request];
  const column_target& target = plan_.targets[request];
  const field* const partition = plan_.files.partition_at(plan_.requests[request].column);
  const std::optional<partition_value> value =
      partition != nullptr ? partition_of(file_->origin, partition->name) : std::nullopt;
  if (!value || value->is_null) return column.reader.start_constant(target, nullptr, target.layout);

  column_view one;
  if (partition->values.is_text()) {
    column.partition = value->text + std::string(text_padding, '\0');
    column.span = {0, static_cast<std::uint32_t>(value->text.size())};
    one = spanned_texts(&column.span, {column.partition.data(), value->text.size()});
  } else {
    const std::int64_t integer = std::stoll(value->text);
    column.partition.assign(reinterpret_cast<const char*>(&integer), sizeof integer);
    one = partition->values.view_of(column.partition.data());
  }
  column.reader.start_constant(target, &one, partition->values);
}

column_bounds row_group_reader::bounds_of(std::size_t request) {
  const requested_column& column = columns_[request];
  if (column.own == nullptr) return {};
  return bounds_from(request, column.chunk.statistics, column.chunk.values);
}

column_bounds row_group_reader::page_bounds_of(std::size_t request) {
  const page_header& page = *columns_[request].reader.unread_page();
  return bounds_from(request, page.statistics, page.values);
}

column_bounds row_group_reader::bounds_from(std::size_t request, const value_statistics& found,
                                            std::uint64_t rows) {
  const requested_column& column = columns_[request];
  const bool may_have_nan = column.own->described.values.stored == storage::floats;
  column_bounds bounds{
      .may_have_nulls = may_have_nan || (column.own->present_level != 0 && found.nulls != 0U),
      .may_have_values = found.nulls != rows};
  const auto [least, greatest] = trusted_bounds(found, *column.own, file_->has_type_orders);
  if (!least || !greatest || plan_.targets[request].places != nullptr) return bounds;

  // As a plain page of two values.
  const std::size_t width = column.own->physical.width;
  encoded_bounds_.clear();
  for (const std::string_view value : {*least, *greatest}) {
    const std::size_t size = value.size();
    if (width != 0 && size != width) return bounds;
    if (width == 0)
      encoded_bounds_.append(reinterpret_cast<const char*>(&size), sizeof(std::uint32_t));
    encoded_bounds_ += value;
  }
  const std::size_t size = encoded_bounds_.size();
  encoded_bounds_.append(text_padding, '\0');
  try {
    bounds_decoder_ =
        make_decoder(encoding::plain, column.own->physical, {encoded_bounds_.data(), size}, 0);
    const column_view both = bounds_converter_.from_physical(bounds_decoder_->read(2), 2,
                                                             *column.own, plan_.targets[request]);
    if (!both.is_null(0) && !both.is_null(1)) bounds.extremes = both;
  } catch (const fault&) {  // NOLINT(bugprone-empty-catch): only the rows can be at fault.
  }
  return bounds;
}

std::size_t row_group_reader::bytes_needed(std::size_t enough) {
  // What a dictionary's value takes once it is decoded, converted and translated.
  constexpr std::size_t bytes_per_value = 16;
  uint128 at_most = 0;
  for (const requested_column& column : columns_)
    if (column.own != nullptr) at_most += column.chunk.stored_size + column.chunk.decompressed_size;
  if (at_most <= enough) return static_cast<std::size_t>(at_most);

  std::size_t total = 0;
  for (std::size_t request = 0; request < columns_.size(); ++request) {
    if (columns_[request].own == nullptr) continue;
    in_column(request, [&] {
      const chunk_metadata& chunk = columns_[request].chunk;
      page_reader pages;
      pages.start(pages_, chunk);
      std::size_t largest_stored = 0;
      std::size_t largest = 0;
      for (std::uint64_t rows = 0; rows < chunk.values;) {
        const page_header& page = pages.next(false);
        largest_stored = std::max(largest_stored, page.stored_size);
        if (page.type == page_type::dictionary) total += page.size + bytes_per_value * page.values;
        if (!page.is_data()) continue;
        largest = std::max(largest, page.size);
        rows += page.values;
      }
      total += largest_stored + largest;
    });
  }
  return total;
}

std::uint64_t row_group_reader::seek(std::uint64_t row) {
  std::uint64_t count = most_rows;
  for (std::size_t request = 0; request < columns_.size(); ++request)
    count = std::min(count, in_column(request, [&] { return columns_[request].reader.seek(row); }));
  return count;
}

column_view row_group_reader::read(std::size_t request, std::size_t rows) {
  return in_column(request, [&] { return columns_[request].reader.read(rows); });
}

bool follows_its_folder(table& files, std::size_t column) {
  const table_file& file = files.files()[0];
  if (file.schema->find(column) == nullptr) return true;
  const std::optional<partition_value> value =
      partition_of(file.origin, files.partition_at(column)->name);
  if (!value || file.row_groups.empty()) return false;
  const scan_plan plan(files, {{column, column_form::stored}});
  row_group_reader reader(plan);
  reader.open(0, 0, nullptr);
  const column_bounds bounds = reader.bounds_of(0);
  if (value->is_null || !bounds.extremes) return value->is_null && !bounds.may_have_values;
  const value_printer printer(files.field_at(column).values, {});
  byte_buffer both;
  for (const std::size_t extreme : {0U, 1U}) printer.append(*bounds.extremes, extreme, both);
  return both.view() == value->text + value->text;
}

}  // namespace twinfold::parquet
