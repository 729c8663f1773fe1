#include <fmt/core.h>

#include "cluster/mpi_library.hpp"
#include "commands.hpp"
#include "terminal.hpp"
#include "twinfold/core/devices.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::cli {
namespace {

std::string describe_mpi() {
  try {
    const std::string name = detail::mpi_library();
    return name.empty() ? "none: this build has no MPI" : name;
  } catch (const usage_error& absent) {
    return fmt::format("none: {}", absent.cause());
  }
}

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
  return text + fmt::format("mpi    {}\n", describe_mpi());
}

class devices_command : public command {
 public:
  help_text help() const override { return {"devices", "The cores and GPUs that can be used"}; }
  void run() override { print(describe(find_devices())); }
};

}  // namespace

std::unique_ptr<command> make_devices_command() { return std::make_unique<devices_command>(); }

}  // namespace twinfold::cli
