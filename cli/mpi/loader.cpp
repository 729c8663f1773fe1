// The command's stand-ins for the functions in the plugin.
#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "plugin.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr const char* plugin_name = "twinfold-mpi.so";

/// It lies beside the command in a build folder, and among the libraries once installed.
std::filesystem::path plugin_path() {
  const std::filesystem::path folder = std::filesystem::canonical("/proc/self/exe").parent_path();
  const std::filesystem::path beside = folder / plugin_name;
  return exists(beside) ? beside : folder.parent_path() / "lib/twinfold" / plugin_name;
}

const cli::mpi_plugin& open_plugin() {
  // Global, since MPI's own plugins look for its symbols there.
  void* library = dlopen(plugin_path().c_str(), RTLD_NOW | RTLD_GLOBAL);
  const void* found = library == nullptr ? nullptr : dlsym(library, "twinfold_mpi_plugin");
  if (found == nullptr)
    throw usage_error(
        fmt::format("MPI cannot be loaded: {}", dlerror()),
        fmt::format("Install MPI, keep {} beside a copy of the command, or give --mpi off.",
                    plugin_name));
  return *static_cast<const cli::mpi_plugin*>(found);
}

}  // namespace

std::unique_ptr<launch> join_launch(std::size_t tasks) { return open_plugin().join_launch(tasks); }

std::string mpi_library() { return open_plugin().mpi_library(); }

}  // namespace twinfold::detail
