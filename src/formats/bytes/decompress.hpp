#pragma once
#include <memory>
#include <string_view>

#include "formats/bytes/byte_source.hpp"

namespace twinfold::detail {

/// "gzip" or "zstd" where the first bytes say so, and otherwise empty.
std::string_view compression_of(byte_source& bytes);

/// What a source holds that has a `compression_of`: all its members or frames, end to end.
std::shared_ptr<byte_source> decompressed(std::shared_ptr<byte_source> compressed);

}  // namespace twinfold::detail
