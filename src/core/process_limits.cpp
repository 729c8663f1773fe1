#include "core/process_limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "core/text.hpp"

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

// Past memory.high, a group is slowed to a crawl.
std::optional<std::uint64_t> memory_in(const fs::path& folder, bool version_2) {
  std::optional<std::uint64_t> least;
  for (const char* name :
       version_2 ? std::vector{"memory.max", "memory.high"} : std::vector{"memory.limit_in_bytes"})
    if (std::uint64_t limit = 0; std::ifstream(folder / name) >> limit)
      least = std::min(limit, least.value_or(limit));
  return least;
}

template <class Limit>
std::optional<Limit> tightest(const fs::path& root, const std::string& controller,
                              std::optional<Limit> (*limit_in)(const fs::path&, bool)) {
  std::optional<Limit> least;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(memberships, id, ':') &&
                                           std::getline(memberships, controllers, ':') &&
                                           std::getline(memberships, group);) {
    const bool version_2 = controllers.empty();
    const std::vector<std::string_view> named = split(controllers, ',');
    if (!version_2 && std::ranges::find(named, controller) == named.end()) continue;
    const fs::path mount = root / "sys/fs/cgroup" / (version_2 ? "" : controller);
    for (fs::path level = fs::path(group).relative_path();; level = level.parent_path()) {
      if (const auto limit = limit_in(mount / level, version_2))
        least = std::min(*limit, least.value_or(*limit));
      if (level.empty()) break;
    }
  }
  return least;
}

}  // namespace

std::optional<unsigned> cgroup_core_quota(const fs::path& root) {
  return tightest(root, "cpu", quota_in);
}

std::optional<std::uint64_t> cgroup_memory_limit(const fs::path& root) {
  return tightest(root, "memory", memory_in);
}

// The cgroup's files are read once, here and below: they take longer than a small call from Python.
unsigned usable_cores(std::size_t processes, std::size_t on_same_cores) {
  static const unsigned present = std::thread::hardware_concurrency();
  static const std::optional<unsigned> quota = cgroup_core_quota("/");
  cpu_set_t mask;
  const unsigned allowed = sched_getaffinity(0, sizeof mask, &mask) == 0
                               ? static_cast<unsigned>(CPU_COUNT(&mask))
                               : present;
  const unsigned shared = std::min(present, quota.value_or(present));
  return std::max(1U, std::min(allowed / static_cast<unsigned>(on_same_cores),
                               shared / static_cast<unsigned>(processes)));
}

std::uint64_t usable_memory(std::size_t processes) {
  const auto present = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  static const std::optional<std::uint64_t> limit_of_group = cgroup_memory_limit("/");
  const std::uint64_t usable = std::min(present, limit_of_group.value_or(present)) / processes;
  // What is reserved and never touched is about as much again.
  const std::optional<std::uint64_t> addresses = address_space_left();
  return addresses ? std::min(usable, *addresses / 2) : usable;
}

std::optional<std::uint64_t> address_space_left() {
  constexpr std::uint64_t least = 1 << 20;  // So that it is an allocation that fails.
  std::optional<std::uint64_t> left;
  for (const auto& [resource, field] : {std::pair(RLIMIT_AS, 1), std::pair(RLIMIT_DATA, 6)}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    std::uint64_t pages = 0;
    std::ifstream sizes("/proc/self/statm");
    for (int i = 0; i < field; ++i) sizes >> pages;
    const std::uint64_t used = pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
    const std::uint64_t room = std::max<std::uint64_t>(limit.rlim_cur, used + least) - used;
    left = std::min(room, left.value_or(room));
  }
  return left;
}

}  // namespace twinfold::detail
