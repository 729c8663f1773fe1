#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "core/process_limits.hpp"
#include "support/backends.hpp"

namespace {

namespace fs = std::filesystem;
using twinfold::context;
using twinfold::device;
using twinfold::usage_error;

TEST(Context, RefusesOptionsAtOdds) {
  EXPECT_THROW(context({.device = device::cpu, .gpu_share = 0.5}), usage_error);
  EXPECT_THROW(context({.gpu_share = 1.5}), usage_error);
  EXPECT_THROW(context({.threads = 100'000}), usage_error);
  EXPECT_THROW(context({.chunk_size = 1 << 30}), usage_error);
}

TEST(Context, FillsInWhatWasLeftOpen) {
  EXPECT_EQ(context({.gpu_share = 0.5}).options().device, device::both);
  EXPECT_EQ(context().options().threads, twinfold::find_devices().cpu.threads);
}

TEST(Devices, NamesTheInstructionSetInUse) {
  std::set<std::string> names;
  std::size_t count = 0;
  test::for_each_instruction_set([&] {
    const std::string name = twinfold::find_devices().cpu.vector_instructions;
    count += name == "AVX-512" && names.contains(name) ? 0 : 1;
    names.insert(name);
  });
  EXPECT_EQ(names.size(), count);
}

struct quota_case {
  const char* name;
  std::map<std::string, std::string> files;  // Under sys/fs/cgroup.
  const char* membership;
  std::optional<unsigned> cores;
};

TEST(CgroupQuota, IsTheTightestOnThePath) {
  const quota_case cases[] = {
      {"no quota", {{"a/cpu.max", "max 100000"}}, "0::/a\n", std::nullopt},
      {"rounded up", {{"a/cpu.max", "250000 100000"}}, "0::/a\n", 3},
      {"a parent's",
       {{"a/b/cpu.max", "800000 100000"}, {"a/cpu.max", "200000 100000"}},
       "0::/a/b\n",
       2},
      {"a container's root", {{"cpu.max", "50000 100000"}}, "0::/\n", 1},
      {"version 1",
       {{"cpu/cpu.cfs_quota_us", "400000"}, {"cpu/cpu.cfs_period_us", "100000"}},
       "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n",
       4},
      {"version 1 with none",
       {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}},
       "1:cpu:/\n",
       std::nullopt},
  };
  const fs::path root = fs::temp_directory_path() / ("twinfold-cgroup-" + std::to_string(getpid()));
  const auto write = [](const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text;
  };
  for (const quota_case& each : cases) {
    write(root / "proc/self/cgroup", each.membership);
    for (const auto& [path, text] : each.files) write(root / "sys/fs/cgroup" / path, text);
    EXPECT_EQ(twinfold::detail::cgroup_core_quota(root), each.cores) << each.name;
    fs::remove_all(root);
  }
}

}  // namespace
