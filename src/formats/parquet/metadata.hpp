// The parts of Parquet's Thrift structs that a reader needs. Texts point into the parsed bytes, and
// all calls throw `fault`.
#pragma once
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace twinfold::parquet {

inline constexpr std::string_view magic = "PAR1";
inline constexpr std::string_view encrypted_magic = "PARE";
inline constexpr std::string_view arrow_schema_key = "ARROW:schema";
/// In a table, since a row's position has no more bits.
inline constexpr std::uint64_t most_rows = std::uint64_t{1} << 44;

// These have the numbers that the format gives them.
enum class physical_type : int { boolean, int32, int64, int96, float32, float64, bytes, fixed };
enum class repetition : int { required, optional, repeated };
enum class codec : int { none, snappy, gzip, lzo, brotli, hadoop_lz4, zstd, lz4 };
enum class page_type : int { data, index, dictionary, data_v2 };
enum class encoding : int {
  plain = 0,
  plain_dictionary = 2,
  rle = 3,
  bit_packed = 4,
  delta = 5,
  delta_lengths = 6,
  delta_prefixes = 7,
  rle_dictionary = 8,
  byte_stream_split = 9,
};
enum class logical_type : int {
  none = 0,
  string = 1,
  map = 2,
  list = 3,
  enumeration = 4,
  decimal = 5,
  date = 6,
  time = 7,
  timestamp = 8,
  interval = 9,
  integer = 10,
  null = 11,
  json = 12,
  uuid = 14,
  float16 = 15,
};

/// What a column's values stand for. The older "converted types" are translated into these.
struct annotation {
  logical_type type = logical_type::none;
  int precision = 0;
  int scale = 0;
  int bits = 0;
  bool is_signed = true;
  char unit = 'm';  ///< Of a time: m, u or n, as Arrow's formats have it.
  bool is_utc = true;
};

/// A node of the schema's tree, which the footer lists depth first.
struct schema_element {
  std::string_view name;
  std::optional<physical_type> type;
  std::size_t fixed_size = 0;
  repetition repeats = repetition::required;
  std::size_t children = 0;
  annotation means;
};

struct file_metadata {
  /// Each is parsed when it is read, so that a table keeps little for it.
  struct row_group {
    std::uint64_t rows;
    std::string_view encoded;
  };

  std::vector<schema_element> schema;
  std::string_view encoded_schema;
  std::vector<row_group> row_groups;
  std::string_view arrow_schema;
  bool is_from_spark = false;
  /// Whether all columns' statistics are said to be in the order of their types.
  bool has_type_orders = false;
};

struct value_statistics {
  struct bounds {
    std::optional<std::string_view> least, greatest;
  };

  /// Early writers compared every type as if it were signed.
  bounds in_signed_order;
  bounds in_type_order;
  bool is_cut_off = false;
  std::optional<std::uint64_t> nulls;
};

/// One column of one row group.
struct chunk_metadata {
  physical_type type = physical_type::boolean;
  codec compression = codec::none;
  std::uint64_t values = 0;
  std::uint64_t start = 0;
  std::uint64_t stored_size = 0;
  std::uint64_t decompressed_size = 0;
  value_statistics statistics;
};

struct page_header {
  page_type type = page_type::index;
  std::size_t stored_size = 0;
  std::size_t size = 0;  ///< Once decompressed.
  std::optional<std::uint32_t> checksum;
  std::size_t values = 0;  ///< Nulls too.
  encoding of_values = encoding::plain;
  encoding of_levels = encoding::rle;
  // Version 2 has its levels in front, and never compresses them.
  std::size_t repetition_size = 0;
  std::size_t definition_size = 0;
  bool is_compressed = true;
  value_statistics statistics;

  bool is_data() const { return type == page_type::data || type == page_type::data_v2; }
  bool has_codes() const {
    return of_values == encoding::plain_dictionary || of_values == encoding::rle_dictionary;
  }
};

file_metadata read_file_metadata(std::string_view footer);
/// The encoded form of each of a row group's chunks.
void list_chunks(std::string_view row_group, std::vector<std::string_view>& chunks);
chunk_metadata read_chunk_metadata(std::string_view chunk);
/// From the front of `bytes`.
page_header take_page_header(std::string_view& bytes);

}  // namespace twinfold::parquet
