// A field's metadata, which the C interface encodes as a count of pairs, and then each key and
// value after its size.
#pragma once
#include <string_view>
#include <utility>
#include <vector>

#include "columns/type.hpp"

namespace twinfold::arrow {

using metadata_pairs = std::vector<std::pair<std::string_view, std::string_view>>;

/// `encoded` may be null.
metadata_pairs pairs_in(const char* encoded);
inline metadata_pairs pairs_in(const std::string& encoded) {
  return pairs_in(encoded.empty() ? nullptr : encoded.data());
}

/// Also makes periods of a column that pandas has marked so.
void set_metadata(detail::field& column, const metadata_pairs& pairs);

}  // namespace twinfold::arrow
