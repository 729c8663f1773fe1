// When libhwy 1.0.3 is loaded, it spends 4 ms measuring the timer of its microbenchmarks, which is
// longer than a small file takes. The command runs none, so its own definition takes the place of
// the library's. Other programs that link Twinfold are left as they are.
#include <hwy/nanobenchmark.h>

#include <cstdint>

std::uint64_t hwy::platform::TimerResolution() { return 1; }
