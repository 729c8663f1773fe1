#pragma once
#include <string>
#include <string_view>

namespace twinfold::parquet {

/// What the decoders throw. Whoever knows the file, row group and column makes an input_error of
/// it.
struct fault {
  std::string cause;
  std::string remedy;
};

[[noreturn]] inline void throw_damaged(std::string_view how) {
  throw fault{"the file is damaged: " + std::string(how), "Copy it again, or write it anew."};
}

inline void expect(bool holds, const char* otherwise) {
  if (!holds) [[unlikely]]
    throw_damaged(otherwise);
}

}  // namespace twinfold::parquet
