#pragma once
#include <memory>

#include "core/memory.hpp"

namespace twinfold::detail::segmented {

/// With any contents. A large one is on huge pages, which makes it quick to fill and to jump about
/// in.
inline std::shared_ptr<void> scratch_on_cpu(std::size_t bytes) {
  constexpr std::size_t large = std::size_t{2} << 20;
  if (bytes < large) return {new char[bytes], std::default_delete<char[]>()};
  const auto pages = std::make_shared<mapped_pages>(bytes);
  return {pages, pages->data()};
}

}  // namespace twinfold::detail::segmented
