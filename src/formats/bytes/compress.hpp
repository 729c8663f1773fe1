// Compresses text in frames of a fixed size. So all threads can share the work, the bytes are the
// same on any number of them, and a reader can decompress on all its cores.
#pragma once
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/threads.hpp"

namespace twinfold::detail {

enum class compression { gzip, zstd };

class compressor {
 public:
  using sink = std::function<void(std::string_view)>;

  compressor(compression chosen, sink output) : chosen_(chosen), output_(std::move(output)) {}

  /// `threads` must last.
  void use(thread_pool& threads) { threads_ = &threads; }
  void write(std::string_view text);
  void finish();

 private:
  void compress_held();

  compression chosen_;
  sink output_;
  thread_pool alone_{1};
  thread_pool* threads_ = &alone_;
  std::string held_;
  std::vector<std::string> compressed_;
};

}  // namespace twinfold::detail
