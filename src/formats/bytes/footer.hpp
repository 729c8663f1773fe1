#pragma once
#include <cstdint>
#include <memory>

#include "formats/bytes/byte_source.hpp"

namespace twinfold::detail {

/// The source without its last `lines` lines, counted from the last that is not blank.
std::shared_ptr<byte_source> without_footer(std::shared_ptr<byte_source> text, std::uint64_t lines);

}  // namespace twinfold::detail
