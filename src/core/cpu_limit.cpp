#include "core/cpu_limit.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <thread>

namespace twinfold::detail {
namespace {

namespace fs = std::filesystem;

// No quota is "max" in version 2, which fails to parse, and -1 in version 1.
std::optional<unsigned> quota_in(const fs::path& folder, bool version_2) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version_2) {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>((quota + period - 1) / period);
}

}  // namespace

std::optional<unsigned> cgroup_core_quota(const fs::path& root) {
  std::optional<unsigned> tightest;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(memberships, id, ':') &&
                                           std::getline(memberships, controllers, ':') &&
                                           std::getline(memberships, group);) {
    const bool version_2 = controllers.empty();
    if (!version_2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / (version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    for (fs::path level = fs::path(group).relative_path();; level = level.parent_path()) {
      if (const auto quota = quota_in(mount / level, version_2))
        tightest = std::min(*quota, tightest.value_or(*quota));
      if (level.empty()) break;
    }
  }
  return tightest;
}

unsigned usable_cores() {
  cpu_set_t mask;
  const unsigned allowed = sched_getaffinity(0, sizeof mask, &mask) == 0
                               ? static_cast<unsigned>(CPU_COUNT(&mask))
                               : std::thread::hardware_concurrency();
  return std::max(1U, std::min(allowed, cgroup_core_quota("/").value_or(allowed)));
}

}  // namespace twinfold::detail
