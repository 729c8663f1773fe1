#pragma once
#include <cstdint>
#include <memory>
#include <string>

#include "formats/bytes/byte_source.hpp"

namespace twinfold::detail {

/// The source without its last `lines` lines, counted from the last that is not blank. A stream
/// must be read that far ahead, and a long footer waits in `temp_dir`.
std::shared_ptr<byte_source> without_footer(std::shared_ptr<byte_source> text, std::uint64_t lines,
                                            const std::string& temp_dir);

}  // namespace twinfold::detail
