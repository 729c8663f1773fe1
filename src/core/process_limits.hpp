#pragma once
#include <cstdint>
#include <filesystem>
#include <optional>

namespace twinfold::detail {

/// The cores that this process may use: its affinity mask, cut to its share of the machine or of
/// its cgroup's quota where `processes` share those.
unsigned usable_cores(std::size_t processes = 1);

/// The same in bytes of memory, which limits on its address space also cut.
std::uint64_t usable_memory(std::size_t processes = 1);

/// The tightest CPU quota, in cores rounded up, of the process's cgroup (version 1 or 2) and the
/// ones above it. `root` holds `proc` and `sys`.
std::optional<unsigned> cgroup_core_quota(const std::filesystem::path& root);
/// The same for their memory.
std::optional<std::uint64_t> cgroup_memory_limit(const std::filesystem::path& root);

}  // namespace twinfold::detail
