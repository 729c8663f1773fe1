#pragma once
#include <memory>

#include "formats/bytes/byte_source.hpp"

namespace twinfold::jsonl {

/// Turns an array of objects, or objects that span lines, into JSON lines. An object keeps the
/// number of the line that it starts on, unless it shares that with the one before.
std::shared_ptr<detail::byte_source> one_object_a_line(std::shared_ptr<detail::byte_source> json,
                                                       std::uint64_t offset);

}  // namespace twinfold::jsonl
