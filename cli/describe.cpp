#include "describe.hpp"

#include <fmt/format.h>

namespace twinfold::cli {

std::string describe(const device_list& devices) {
  std::string text =
      fmt::format("cpu    {} thread{}, {}\n", devices.cpu.threads,
                  devices.cpu.threads == 1 ? "" : "s", devices.cpu.vector_instructions);
  if (devices.gpus.empty()) text += fmt::format("gpu    none: {}\n", devices.why_no_gpu);
  for (std::size_t i = 0; i < devices.gpus.size(); ++i) {
    const gpu_info& gpu = devices.gpus[i];
    const std::string state = !gpu.problem.empty() ? "cannot be used: " + gpu.problem
                              : i == 0             ? "ready"
                                                   : "choose it with CUDA_VISIBLE_DEVICES";
    text += fmt::format("gpu {}  {}, {}, {} MiB: {}\n", i, gpu.name, gpu.architecture,
                        gpu.memory_bytes >> 20, state);
  }
  return text;
}

std::string describe(const statistics& stats) {
  const auto line = [](const auto&... cells) {
    return fmt::format("{:<6} {:<6} {:>8} {:>14} {:>13} {:>13} {:>12}\n", cells...);
  };
  std::string text = line("phase", "device", "seconds", "bytes", "records", "pairs", "groups");
  for (const phase_statistics& each : stats.phases) {
    const auto shown = [&](std::uint64_t count) {
      return count == 0 && each.phase != "map" ? "-" : std::to_string(count);
    };
    text += line(each.phase, each.device == device::gpu ? "gpu" : "cpu",
                 fmt::format("{:.3f}", each.seconds), shown(each.bytes), shown(each.records),
                 shown(each.pairs), shown(each.groups));
  }
  if (!stats.gpu_problem.empty())
    text += fmt::format("the CPU went on alone: {}\n", stats.gpu_problem);
  return text;
}

}  // namespace twinfold::cli
