// libFuzzer's way in, to the check that TWINFOLD_FUZZ_CHECK names.
#include <cstdio>
#include <cstdlib>

#include "fuzz/target.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string fault = fuzz::run(fuzz::TWINFOLD_FUZZ_CHECK, {data, size});
  if (fault.empty()) return 0;
  std::fputs((fault + '\n').c_str(), stderr);
  std::abort();
}
