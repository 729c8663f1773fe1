#pragma once
#include <cstdint>
#include <memory>
#include <string>

#include "formats/bytes/byte_source.hpp"

namespace twinfold::detail {

/// Throws usage_error unless `encoding` is empty or a name that iconv knows.
void check_encoding(const std::string& encoding);

struct decoded_text {
  std::shared_ptr<byte_source> bytes;
  std::string encoding;
  std::uint64_t start = 0;  ///< After any byte order mark.
};

/// The source as UTF-8. A byte order mark wins over `encoding`, which is empty for UTF-8.
decoded_text decode(std::shared_ptr<byte_source> bytes, const std::string& encoding);

}  // namespace twinfold::detail
