#pragma once
#include <cstdint>
#include <filesystem>
#include <optional>

namespace twinfold::detail {

/// The cores that this process may use: its share of its affinity mask, which `on_same_cores`
/// processes have, and of the machine or its cgroup's quota, which `processes` have.
unsigned usable_cores(std::size_t processes = 1, std::size_t on_same_cores = 1);

/// The same in bytes of memory, which limits on its address space also cut.
std::uint64_t usable_memory(std::size_t processes = 1);

/// The bytes that `ulimit -v` and `-d` still let it map; nothing where neither is set.
std::optional<std::uint64_t> address_space_left();

/// The tightest CPU quota, in cores rounded up, of the process's cgroup (version 1 or 2) and the
/// ones above it. `root` holds `proc` and `sys`.
std::optional<unsigned> cgroup_core_quota(const std::filesystem::path& root);
/// The same for their memory.
std::optional<std::uint64_t> cgroup_memory_limit(const std::filesystem::path& root);

}  // namespace twinfold::detail
