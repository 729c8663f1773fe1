// Measures the ceiling of a file job on the GPU: twinfold_feed FILE. Every core reads the file into
// pinned buffers and copies them to the device, and nothing else happens. Prints the best rate, in
// GB/s, of several buffer sizes.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <vector>

#include "core/clock.hpp"
#include "core/gpu/session.hpp"
#include "core/process_limits.hpp"
#include "core/threads.hpp"
#include "formats/bytes/byte_source.hpp"

namespace {

using namespace twinfold;

struct lane {
  explicit lane(std::size_t size) : host{gpu::pinned_memory(size), gpu::pinned_memory(size)} {
    device.reserve_exactly(size);
  }

  std::array<gpu::pinned_memory, 2> host;
  std::array<gpu::event, 2> copied = {gpu::make_event(), gpu::make_event()};
  gpu::stream stream = gpu::make_stream();
  gpu::device_array<char> device{stream.get()};
};

double bytes_per_second(detail::byte_source& file, std::size_t buffer_size,
                        detail::thread_pool& threads) {
  std::vector<lane> lanes;
  while (lanes.size() < threads.size()) lanes.emplace_back(buffer_size);
  const std::uint64_t size = file.size().value_or(0);
  std::atomic<std::uint64_t> next = 0;

  const detail::stopwatch feeding;
  threads.for_each(lanes.size(), [&](std::size_t index) {
    lane& own = lanes[index];
    for (std::uint64_t turn = 0, at = 0; (at = next.fetch_add(buffer_size)) < size; turn ^= 1) {
      const auto space = own.host[turn].space().first(std::min(buffer_size, size - at));
      gpu::check(cudaEventSynchronize(own.copied[turn].get()), "copy");
      file.read(at, space);
      gpu::check(cudaMemcpyAsync(own.device.data(), space.data(), space.size(),
                                 cudaMemcpyHostToDevice, own.stream.get()),
                 "copy");
      gpu::check(cudaEventRecord(own.copied[turn].get(), own.stream.get()), "copy");
    }
    gpu::check(cudaStreamSynchronize(own.stream.get()), "copy");
  });
  return static_cast<double>(size) / feeding.seconds();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: twinfold_feed FILE\n", stderr);
    return 2;
  }
  detail::byte_source file(argv[1]);
  detail::thread_pool threads(detail::usable_cores());
  double best = 0;
  for (const std::size_t mebibytes : {2, 8})
    best = std::max(best, bytes_per_second(file, mebibytes << 20, threads));
  fmt::print("{:.2f}\n", best / 1e9);
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "twinfold_feed: %s\n", failure.what());
  return 1;
}
