#include "example.hpp"

namespace {

twinfold::context context_for(const std::string& device) {
  if (device == "auto") return twinfold::context();
  if (device == "cpu") return twinfold::context({.device = twinfold::device::cpu});
  if (device == "gpu") return twinfold::context({.device = twinfold::device::gpu});
  if (device == "both") return twinfold::context({.gpu_share = 0.5});
  throw std::invalid_argument("the device must be auto, cpu, gpu or both, not " + device);
}

}  // namespace

int run_example(int argc, char** argv, int least_arguments, const char* usage,
                example_body body) try {
  if (argc < 2 + least_arguments) {
    std::cerr << "usage: " << argv[0] << " auto|cpu|gpu|both " << usage << '\n';
    return 2;
  }
  body(context_for(argv[1]), arguments(argv + 2, argv + argc));
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
