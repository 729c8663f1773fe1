#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "core/process_limits.hpp"
#include "core/text.hpp"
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
  EXPECT_THROW(context({.memory = 2}), usage_error);
  EXPECT_THROW(context({.gpu_memory = 2}), usage_error);
}

TEST(Context, FillsInWhatWasLeftOpen) {
  EXPECT_EQ(context({.gpu_share = 0.5}).options().device, device::both);
  EXPECT_EQ(context().options().threads, twinfold::find_devices().cpu.threads);
}

TEST(Context, DividesTheCoresAmongThoseThatMayRunOnThem) {
  const unsigned all = twinfold::detail::usable_cores();
  cpu_set_t mask;
  ASSERT_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
  EXPECT_EQ(twinfold::detail::usable_cores(1, 2), std::clamp(CPU_COUNT(&mask) / 2U, 1U, all));
}

TEST(Context, RunsFewerThreadsInLittleMemory) {
  EXPECT_EQ(context({.threads = 64, .memory = 48 << 20}).options().threads, 4);
}

TEST(Sizes, TakeTheUsualUnits) {
  using twinfold::detail::parse_size;
  EXPECT_EQ(parse_size("4096"), 4096);
  EXPECT_EQ(parse_size("64k"), 65'536);
  EXPECT_EQ(parse_size("48 MiB"), 50'331'648);
  EXPECT_EQ(parse_size("1.5GB"), 1'610'612'736);
  EXPECT_EQ(parse_size("2T"), 2'199'023'255'552);
  for (const char* text : {"", "G", "0", "-1G", "2X", "2iB", "1e3", "nan", "2GG", "9999999999T"})
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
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

template <class Limit>
struct cgroup_case {
  const char* name;
  std::map<std::string, std::string> files;  // Under sys/fs/cgroup.
  const char* membership;
  std::optional<Limit> limit;

  void expect_from(auto&& find_limit) const {
    const fs::path root =
        fs::temp_directory_path() / ("twinfold-cgroup-" + std::to_string(getpid()));
    const auto write = [](const fs::path& path, const std::string& text) {
      fs::create_directories(path.parent_path());
      std::ofstream(path) << text;
    };
    write(root / "proc/self/cgroup", membership);
    for (const auto& [path, text] : files) write(root / "sys/fs/cgroup" / path, text);
    EXPECT_EQ(find_limit(root), limit) << name;
    fs::remove_all(root);
  }
};

TEST(CgroupQuota, IsTheTightestOnThePath) {
  const cgroup_case<unsigned> cases[] = {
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
  for (const auto& each : cases) each.expect_from(twinfold::detail::cgroup_core_quota);
}

TEST(CgroupMemory, IsTheTightestOnThePath) {
  const cgroup_case<std::uint64_t> cases[] = {
      {"no limit", {{"a/memory.max", "max"}, {"a/memory.high", "max"}}, "0::/a\n", std::nullopt},
      {"a parent's", {{"a/b/memory.max", "9000"}, {"a/memory.max", "7000"}}, "0::/a/b\n", 7000},
      {"the soft one", {{"memory.max", "9000"}, {"memory.high", "8000"}}, "0::/\n", 8000},
      {"version 1",
       {{"memory/job/memory.limit_in_bytes", "6000000000"}},
       "4:cpu:/\n3:memory:/job/step\n",
       6'000'000'000},
  };
  for (const auto& each : cases) each.expect_from(twinfold::detail::cgroup_memory_limit);
}

}  // namespace
