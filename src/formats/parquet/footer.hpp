// Opens a Parquet file, which is read from its end.
#pragma once
#include <memory>
#include <string>

#include "formats/bytes/byte_source.hpp"
#include "formats/parquet/fault.hpp"
#include "formats/parquet/metadata.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::parquet {

/// By its first bytes, and for an encrypted file also its last.
bool is_parquet(detail::byte_source& bytes);

struct footer {
  std::string bytes;
  std::uint64_t start;
};

/// `file` has a size. Throws `fault` where it is no whole Parquet file, or its footer has over
/// `most_bytes`.
footer read_footer(detail::byte_source& file, std::size_t most_bytes);

/// `place` is like `row group 2, column "fare"`, or empty.
input_error error_of(const fault& found, const std::string& file, const std::string& place = {});

}  // namespace twinfold::parquet
