// A part is a run of batches. Each has its number of rows, and then each column after its size. The
// numbers in the metadata are the fields' ids in parquet.thrift.
#include "formats/parquet/file_writer.hpp"

#include <libdeflate.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "formats/parquet/arrow_schema.hpp"

namespace twinfold::parquet {

using namespace detail;

namespace {

constexpr std::size_t rows_in_row_group = 128 << 10;
constexpr std::size_t bytes_in_row_group = 8 << 20;
constexpr std::size_t rows_in_page = 32 << 10;
constexpr std::size_t bytes_in_page = 512 << 10;
constexpr int zstd_level = 1;

std::string_view bytes_of(const auto& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// `flags` has a byte for each bit.
void append_bits(std::string_view flags, std::string& out) {
  const std::size_t start = out.size();
  out.resize(start + divide_up(flags.size(), 8));
  for (std::size_t i = 0; i < flags.size(); ++i)
    out[start + i / 8] |= static_cast<char>(flags[i] << i % 8);
}

/// As one run of the hybrid encoding, after its size.
std::string levels_of(std::string_view are_present) {
  std::string run;
  if (are_present.find('\0') == std::string_view::npos) {
    append_varint(run, are_present.size() << 1);
    run += '\1';
  } else {
    append_varint(run, divide_up(are_present.size(), 8) << 1 | 1);
    append_bits(are_present, run);
  }
  return std::string(bytes_of(static_cast<std::uint32_t>(run.size()))) + run;
}

std::string header_of(std::size_t rows, std::size_t size, std::string_view stored) {
  const thrift_writer details = thrift_writer()
                                    .i32(1, static_cast<std::int64_t>(rows))
                                    .i32(2, static_cast<int>(encoding::plain))
                                    .i32(3, static_cast<int>(encoding::rle))
                                    .i32(4, static_cast<int>(encoding::rle));
  return thrift_writer()
      .i32(1, static_cast<int>(page_type::data))
      .i32(2, static_cast<std::int64_t>(size))
      .i32(3, std::ssize(stored))
      .i32(4, static_cast<std::int32_t>(libdeflate_crc32(0, stored.data(), stored.size())))
      .structure(5, details)
      .finished();
}

}  // namespace

file_writer::file_writer(const std::vector<field>& fields, sink output, thread_pool* threads,
                         std::size_t scratch)
    : columns_(fields.begin(), fields.end()),
      output_(std::move(output)),
      threads_(threads != nullptr ? *threads : alone_),
      most_held_(std::clamp<std::size_t>(scratch / 8 / bytes_in_row_group, 1, threads_.size())) {
  put(magic);
}

void file_writer::put(std::string_view bytes) {
  output_(bytes);
  size_ += bytes.size();
}

void file_writer::encode(const column_batch& batch, byte_buffer& part) const {
  part.append(bytes_of(batch.rows));
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    part.extend(sizeof(std::size_t));
    const std::size_t start = part.size();
    columns_[i].append(batch.columns[i], batch.rows, part);
    const std::size_t size = part.size() - start;
    std::memcpy(part.data() + start - sizeof size, &size, sizeof size);
  }
}

void file_writer::write(std::string_view part) {
  const auto take_size = [&] {
    return copy_object<std::size_t>(take_bytes(part, sizeof(std::size_t)).data());
  };
  std::vector<plain_rows> columns(columns_.size());
  while (!part.empty()) {
    const std::size_t rows = take_size();
    for (plain_rows& column : columns) {
      const std::size_t size = take_size();
      column = {take_bytes(part, rows), take_bytes(part, size - rows)};
    }
    add_rows(columns, rows);
  }
}

file_writer::plain_rows file_writer::take_row(const written_column& column, plain_rows& from) {
  const std::string_view is_present = take_bytes(from.are_present, 1);
  return {is_present,
          take_bytes(from.values, is_present[0] != 0 ? column.size_of(from.values.data()) : 0)};
}

void file_writer::add_rows(std::vector<plain_rows>& columns, std::size_t rows) {
  while (rows != 0) {
    if (is_last_full_) {
      if (held_.size() == most_held_) write_held();
      held_.push_back({std::vector<column_chunk>(columns.size())});
    }
    row_group& last = held_.back();
    std::size_t bytes = last.bytes;
    for (const plain_rows& column : columns) bytes += column.values.size();
    const bool all_fit = last.rows + rows <= rows_in_row_group && bytes < bytes_in_row_group;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const plain_rows taken = all_fit ? columns[i] : take_row(columns_[i], columns[i]);
      last.chunks[i].are_present += taken.are_present;
      last.chunks[i].values += taken.values;
      last.bytes += taken.values.size();
    }
    last.rows += all_fit ? rows : 1;
    rows -= all_fit ? rows : 1;
    is_last_full_ = last.rows == rows_in_row_group || last.bytes >= bytes_in_row_group;
  }
}

void file_writer::compress(const written_column& column, column_chunk& chunk) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  std::string stored;
  for (plain_rows rest{chunk.are_present, chunk.values}; !rest.are_present.empty();) {
    const plain_rows start = rest;
    std::size_t rows = 0;
    std::size_t size = 0;
    for (; !rest.are_present.empty() && rows < rows_in_page && size < bytes_in_page; ++rows)
      size += take_row(column, rest).values.size();
    std::string page = levels_of(start.are_present.substr(0, rows));
    if (column.physical().type == physical_type::boolean)
      append_bits(start.values.substr(0, size), page);
    else
      page += start.values.substr(0, size);

    stored.resize(ZSTD_compressBound(page.size()));
    const std::size_t made = ZSTD_compressCCtx(context.get(), stored.data(), stored.size(),
                                               page.data(), page.size(), zstd_level);
    if (ZSTD_isError(made) != 0) throw std::bad_alloc();  // With that room, nothing else can fail.
    stored.resize(made);
    const std::string header = header_of(rows, page.size(), stored);
    chunk.pages.append(header).append(stored);
    chunk.decompressed_size += header.size() + page.size();
  }
  chunk.statistics.i64(3, static_cast<std::size_t>(std::ranges::count(chunk.are_present, '\0')));
  if (const std::vector<std::string> bounds = column.bounds_of(chunk.values); !bounds.empty())
    chunk.statistics.binary(5, bounds[1]).binary(6, bounds[0]).flag(7, true).flag(8, true);
}

void file_writer::write_held() {
  const std::size_t width = columns_.size();
  threads_.for_each(held_.size() * width, [&](std::size_t task) {
    compress(columns_[task % width], held_[task / width].chunks[task % width]);
  });
  for (const row_group& group : held_) {
    std::string chunks;
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < width; ++i) {
      const column_chunk& chunk = group.chunks[i];
      std::string path;
      append_varint(path, columns_[i].described().name.size());
      const char encodings[] = {2 * static_cast<char>(encoding::plain),
                                2 * static_cast<char>(encoding::rle)};
      const thrift_writer metadata =
          thrift_writer()
              .i32(1, static_cast<int>(columns_[i].physical().type))
              .list(2, thrift_type::i32, sizeof encodings, {encodings, sizeof encodings})
              .list(3, thrift_type::binary, 1, path + columns_[i].described().name)
              .i32(4, static_cast<int>(codec::zstd))
              .i64(5, group.rows)
              .i64(6, chunk.decompressed_size)
              .i64(7, chunk.pages.size())
              .i64(9, size_)
              .structure(12, chunk.statistics);
      chunks += thrift_writer().i64(2, 0).structure(3, metadata).finished();
      bytes += chunk.decompressed_size;
      put(chunk.pages);
    }
    row_groups_ += thrift_writer()
                       .list(1, thrift_type::structure, width, chunks)
                       .i64(2, bytes)
                       .i64(3, group.rows)
                       .finished();
    rows_ += group.rows;
    ++row_group_count_;
  }
  held_.clear();
}

void file_writer::finish() {
  write_held();
  const std::size_t width = columns_.size();
  std::string schema =
      thrift_writer().binary(4, "schema").i32(5, static_cast<std::int64_t>(width)).finished();
  std::string orders;
  std::vector<field> fields;
  for (const written_column& column : columns_) {
    schema += column.schema_element().finished();
    orders += thrift_writer().structure(1, {}).finished();
    fields.push_back(column.described());
  }
  const std::string arrow_schema =
      thrift_writer().binary(1, arrow_schema_key).binary(2, encode_arrow_schema(fields)).finished();
  const std::string footer = thrift_writer()
                                 .i32(1, 1)
                                 .list(2, thrift_type::structure, 1 + width, schema)
                                 .i64(3, rows_)
                                 .list(4, thrift_type::structure, row_group_count_, row_groups_)
                                 .list(5, thrift_type::structure, 1, arrow_schema)
                                 .binary(6, "twinfold")
                                 .list(7, thrift_type::structure, width, orders)
                                 .finished();
  put(footer);
  put(bytes_of(static_cast<std::uint32_t>(footer.size())));
  put(magic);
}

}  // namespace twinfold::parquet
