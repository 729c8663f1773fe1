// The numbers are the fields' ids in parquet.thrift.
#include "formats/parquet/metadata.hpp"

#include "formats/parquet/thrift.hpp"

namespace twinfold::parquet {
namespace {

constexpr std::uint64_t largest_offset = std::uint64_t{1} << 60;

template <class Enum>
Enum read_enum(thrift_reader& in) {
  return static_cast<Enum>(in.size());
}

annotation of_converted_type(std::int64_t converted) {
  using enum logical_type;
  constexpr int first_unsigned = 11, first_signed = 15, last_signed = 18;
  switch (converted) {
    case 0: return {string};
    case 1:
    case 2: return {map};
    case 3: return {list};
    case 4: return {enumeration};
    case 5: return {decimal};
    case 6: return {date};
    case 7: return {.type = time, .unit = 'm'};
    case 8: return {.type = time, .unit = 'u'};
    case 9: return {.type = timestamp, .unit = 'm'};
    case 10: return {.type = timestamp, .unit = 'u'};
    case 19: return {json};
    case 21: return {interval};
    default:
      if (converted < first_unsigned || converted > last_signed) return {};
      return {.type = integer,
              .bits = 8 << (converted - first_unsigned) % 4,
              .is_signed = converted >= first_signed};
  }
}

annotation read_logical_type(thrift_reader& in) {
  using enum logical_type;
  annotation found;
  in.for_each_field([&](int which) {
    const logical_type type = found.type = static_cast<logical_type>(which);
    const bool has_unit = type == time || type == timestamp;
    in.for_each_field([&](int id) {
      if (type == decimal && id == 1) found.scale = static_cast<int>(in.size());
      if (type == decimal && id == 2) found.precision = static_cast<int>(in.size());
      if (type == integer && id == 1) found.bits = static_cast<int>(in.size());
      if (type == integer && id == 2) found.is_signed = in.flag();
      if (has_unit && id == 1) found.is_utc = in.flag();
      if (has_unit && id == 2)
        in.for_each_field([&](int unit) {
          expect(unit >= 1 && unit <= 3, "a time has no known unit");
          found.unit = "mun"[unit - 1];
        });
    });
  });
  return found;
}

schema_element read_schema_element(thrift_reader& in) {
  schema_element element;
  std::optional<annotation> logical;
  int scale = 0;
  int precision = 0;
  in.for_each_field([&](int id) {
    if (id == 1) element.type = read_enum<physical_type>(in);
    if (id == 2) element.fixed_size = in.size();
    if (id == 3) element.repeats = read_enum<repetition>(in);
    if (id == 4) element.name = in.binary();
    if (id == 5) element.children = in.size();
    if (id == 6) element.means = of_converted_type(in.integer());
    if (id == 7) scale = static_cast<int>(in.integer());
    if (id == 8) precision = static_cast<int>(in.integer());
    if (id == 10) logical = read_logical_type(in);
  });
  element.means.scale = scale;
  element.means.precision = precision;
  // An interval has only the older form, beside which writers put the null type.
  if (logical && element.means.type != logical_type::interval) element.means = *logical;
  return element;
}

file_metadata::row_group read_row_group(thrift_reader& in) {
  const char* const start = in.rest().data();
  std::uint64_t rows = 0;
  in.for_each_field([&](int id) {
    if (id == 3) rows = in.size(most_rows);
  });
  return {rows, {start, in.rest().data()}};
}

void read_key_and_value(thrift_reader& in, file_metadata& file) {
  std::string_view key;
  in.for_each_field([&](int id) {
    if (id == 1) key = in.binary();
    if (id == 2 && key == arrow_schema_key) file.arrow_schema = in.binary();
  });
  file.is_from_spark |= key.starts_with("org.apache.spark.");
}

bool read_column_orders(thrift_reader& in) {
  constexpr int of_type = 1, of_all_floats = 2;
  bool are_known = true;
  in.for_each_item([&](std::size_t /*column*/) {
    in.for_each_field([&](int order) { are_known &= order == of_type || order == of_all_floats; });
  });
  return are_known;
}

value_statistics read_statistics(thrift_reader& in) {
  value_statistics found;
  in.for_each_field([&](int id) {
    if (id == 1) found.in_signed_order.greatest = in.binary();
    if (id == 2) found.in_signed_order.least = in.binary();
    if (id == 3) found.nulls = static_cast<std::uint64_t>(in.integer());
    if (id == 5) found.in_type_order.greatest = in.binary();
    if (id == 6) found.in_type_order.least = in.binary();
    if (id == 7 || id == 8) found.is_cut_off |= !in.flag();
  });
  return found;
}

chunk_metadata read_column_metadata(thrift_reader& in) {
  chunk_metadata chunk;
  std::uint64_t dictionary_start = 0;
  in.for_each_field([&](int id) {
    if (id == 1) chunk.type = read_enum<physical_type>(in);
    if (id == 4) chunk.compression = read_enum<codec>(in);
    if (id == 5) chunk.values = in.size(largest_offset);
    if (id == 6) chunk.decompressed_size = in.size(largest_offset);
    if (id == 7) chunk.stored_size = in.size(largest_offset);
    if (id == 9) chunk.start = in.size(largest_offset);
    if (id == 11) dictionary_start = static_cast<std::uint64_t>(in.integer());
    if (id == 12) chunk.statistics = read_statistics(in);
  });
  // Some writers give 0 where there is no dictionary.
  if (dictionary_start >= magic.size() && dictionary_start < chunk.start)
    chunk.start = dictionary_start;
  return chunk;
}

void read_page_details(thrift_reader& in, page_type type, page_header& page) {
  in.for_each_field([&](int id) {
    if (id == 1) page.values = in.size();
    if (id == (type == page_type::data_v2 ? 4 : 2)) page.of_values = read_enum<encoding>(in);
    if (type == page_type::data && id == 3) page.of_levels = read_enum<encoding>(in);
    if (type == page_type::data && id == 5) page.statistics = read_statistics(in);
    if (type != page_type::data_v2) return;
    if (id == 5) page.definition_size = in.size();
    if (id == 6) page.repetition_size = in.size();
    if (id == 7) page.is_compressed = in.flag();
    if (id == 8) page.statistics = read_statistics(in);
  });
}

}  // namespace

file_metadata read_file_metadata(std::string_view footer) {
  file_metadata file;
  thrift_reader in(footer);
  in.for_each_field([&](int id) {
    const char* const start = in.rest().data();
    if (id == 2) {
      in.for_each_item([&](std::size_t /*index*/) {
        // An element takes far more memory than its one byte might.
        expect(file.schema.size() < (1U << 20), "its schema has over a million entries");
        file.schema.push_back(read_schema_element(in));
      });
      file.encoded_schema = {start, in.rest().data()};
    }
    if (id == 4)
      in.for_each_item([&](std::size_t /*index*/) {
        const file_metadata::row_group group = read_row_group(in);
        expect(group.encoded.size() > 1, "a row group has no metadata");
        file.row_groups.push_back(group);
      });
    if (id == 5) in.for_each_item([&](std::size_t /*index*/) { read_key_and_value(in, file); });
    if (id == 7) file.has_type_orders = read_column_orders(in);
  });
  expect(!file.schema.empty(), "its footer has no schema");
  return file;
}

void list_chunks(std::string_view row_group, std::vector<std::string_view>& chunks) {
  chunks.clear();
  thrift_reader in(row_group);
  in.for_each_field([&](int id) {
    if (id == 1) in.for_each_item([&](std::size_t /*index*/) { chunks.push_back(in.skip()); });
  });
}

chunk_metadata read_chunk_metadata(std::string_view chunk) {
  std::optional<chunk_metadata> found;
  thrift_reader in(chunk);
  in.for_each_field([&](int id) {
    if (id == 1 && !in.binary().empty())
      throw fault{"its values are in another file", "Give the files that this one sums up."};
    if (id == 3) found = read_column_metadata(in);
    if (id == 8 || id == 9)
      throw fault{"it is encrypted", "Decrypt the file with the program that has its keys."};
  });
  if (!found) throw_damaged("a column has no metadata");
  return *found;
}

page_header take_page_header(std::string_view& bytes) {
  page_header page;
  std::optional<page_type> details;
  thrift_reader in(bytes);
  in.for_each_field([&](int id) {
    if (id == 1) page.type = read_enum<page_type>(in);
    if (id == 2) page.size = in.size();
    if (id == 3) page.stored_size = in.size();
    if (id == 4) page.checksum = static_cast<std::uint32_t>(in.integer());
    if (id == 5) read_page_details(in, details.emplace(page_type::data), page);
    if (id == 7) read_page_details(in, details.emplace(page_type::dictionary), page);
    if (id == 8) read_page_details(in, details.emplace(page_type::data_v2), page);
  });
  expect(details.value_or(page_type::index) == page.type, "a page's header does not fit its type");
  bytes = in.rest();
  return page;
}

}  // namespace twinfold::parquet
