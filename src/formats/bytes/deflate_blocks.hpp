// Finds where a block of a deflate stream starts, with nothing known of what came before it.
#pragma once
#include <cstddef>
#include <optional>
#include <string_view>

namespace twinfold::detail {

/// The first bit, from byte `begin` to byte `end`, at which a block with codes of its own seems to
/// start, other than the last. Other data can pass for that, so only a decoder that ends a block
/// there proves it.
std::optional<std::size_t> find_deflate_block(std::string_view deflated, std::size_t begin,
                                              std::size_t end);

}  // namespace twinfold::detail
