// Times grouping, and weighs its peak memory against the bytes emitted:
// twinfold_grouping cpu|gpu|both WORDS. There is a pair for each 8 bytes of the file of words.
#include <fmt/format.h>

#include "core/clock.hpp"
#include "grouping_jobs.hpp"
#include "inputs.hpp"
#include "inverted_index.hpp"
#include "twinfold/mapreduce/run.hpp"
#ifdef HAS_CUDA
#include "core/gpu/runtime.hpp"
#endif

namespace {

using twinfold::device;

double resident_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);)
    if (line.starts_with(field)) return 1024 * std::stod(line.substr(field.size()));
  throw std::runtime_error("the system does not give " + field);
}

/// The most that was in use since the last call.
double take_gpu_peak([[maybe_unused]] const twinfold::context& ctx) {
  std::uint64_t peak = 0;
#ifdef HAS_CUDA
  if (ctx.options().device == device::cpu) return 0;
  using namespace twinfold::gpu;
  std::uint64_t zero = 0;
  check(cudaDeviceSynchronize(), "finish");
  check(cudaMemPoolGetAttribute(current_pool(), cudaMemPoolAttrUsedMemHigh, &peak), "count");
  check(cudaMemPoolSetAttribute(current_pool(), cudaMemPoolAttrUsedMemHigh, &zero), "count");
#endif
  return static_cast<double>(peak);
}

/// The input is in memory before, and so is not counted.
void measure(const char* name, std::size_t emitted, const twinfold::context& ctx, auto&& run) {
  std::vector<double> seconds;
  double on_host = 0;
  take_gpu_peak(ctx);
  for (int turn = 0; turn < 3; ++turn) {
    std::ofstream("/proc/self/clear_refs") << 5;
    const double before = resident_bytes("VmRSS:");
    const twinfold::detail::stopwatch clock;
    const auto found = run();
    static_cast<void>(found.begin());
    seconds.push_back(clock.seconds());
    on_host = std::max(on_host, resident_bytes("VmHWM:") - before);
  }
  const auto bytes = static_cast<double>(emitted);
  fmt::print("| {} | {:.0f} MB | {:.0f} ms | {:.2f}x | {:.2f}x |\n", name, bytes / 1e6,
             1000 * median(seconds), on_host / bytes, take_gpu_peak(ctx) / bytes);
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: twinfold_grouping cpu|gpu|both WORDS");
  const std::string_view where = argv[1];
  const twinfold::context ctx({.device = where == "gpu"    ? device::gpu
                                         : where == "both" ? device::both
                                                           : device::cpu});
  const std::string text = read_file(argv[2]);
  twinfold::run(inverted_index{},
                twinfold::words(twinfold::source::memory(text.substr(0, 1 << 24))), ctx);

  const auto spaces =
      static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return byte <= ' '; }));
  measure("inverted index", text.size() + 7 * spaces, ctx, [&] {
    return twinfold::run(inverted_index{}, twinfold::words(twinfold::source::memory(text)), ctx);
  });

  const std::size_t count = text.size() / 8;
  const auto measure_keys = [&](const char* name, const auto& job, auto key_of,
                                std::size_t pair_size = 8) {
    const auto keys = random_items<std::uint32_t>(count, key_of);
    measure(name, pair_size * count, ctx,
            [&] { return twinfold::run(job, twinfold::items(keys), ctx); });
  };
  const auto spread = [&](std::size_t, std::mt19937& random) { return random() % (count / 100); };
  const auto half_hot = [&](std::size_t i, std::mt19937& random) {
    return random() % 2 == 0 ? 0 : spread(i, random);
  };
  measure_keys("100 values a key", group_pairs{}, spread);
  measure_keys("one key has half", group_pairs{}, half_hot);
  const auto distinct = [](std::size_t i, std::mt19937&) { return i * 2654435761; };
  measure_keys("all keys differ", group_pairs{}, distinct);
  measure_keys("all keys differ, as text", group_by_text{}, distinct, 18);
  measure_keys("100 values a key, reduced", sum_in_order{}, spread);
  measure_keys("one key has half, reduced", sum_in_order{}, half_hot);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
