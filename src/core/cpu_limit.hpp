#pragma once
#include <filesystem>
#include <optional>

namespace twinfold::detail {

/// The cores that this process may use: its affinity mask, cut to its cgroup's quota.
unsigned usable_cores();

/// The tightest CPU quota, in cores rounded up, of the process's cgroup (version 1 or 2) and the
/// ones above it. `root` holds `proc` and `sys`.
std::optional<unsigned> cgroup_core_quota(const std::filesystem::path& root);

}  // namespace twinfold::detail
