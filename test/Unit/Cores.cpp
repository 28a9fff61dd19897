// CPU quotas, in trees that are laid out as Linux lays out its own.

#include "../../runtime/lib/Cores.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace fs = std::filesystem;

namespace {
struct Quota : testing::Test {
  Quota() { EXPECT_TRUE(mkdtemp(root.data())); }
  ~Quota() override { fs::remove_all(root); }

  void write(const std::string &path, const std::string &text) {
    fs::create_directories(fs::path(root + path).parent_path());
    std::ofstream(root + path) << text << "\n";
  }
  int64_t read() { return softmax::runtime::readCpuQuota(root); }

  std::string root = testing::TempDir() + "quota-XXXXXX";
};
} // namespace

TEST_F(Quota, IsAbsentWithoutProc) { EXPECT_EQ(read(), INT64_MAX); }

TEST_F(Quota, OfVersion2IsRoundedUp) {
  write("/proc/self/cgroup", "0::/");
  write("/proc/self/mountinfo",
        "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 21 0:26 / /sys/fs/cgroup ro shared:4 - cgroup2 cgroup rw");
  for (auto [text, cores] :
       {std::pair<const char *, int64_t>{"50000 100000", 1},
        {"200000 100000", 2},
        {"200001 100000", 3},
        {"max 100000", INT64_MAX},
        {"100000 0", INT64_MAX},
        {"", INT64_MAX}}) {
    write("/sys/fs/cgroup/cpu.max", text);
    EXPECT_EQ(read(), cores) << text;
  }
}

TEST_F(Quota, IsTheTightestOfTheAncestors) {
  write("/proc/self/cgroup", "0::/pods/a:b/own");
  write("/proc/self/mountinfo", "30 21 0:26 / /groups rw - cgroup2 none rw");
  write("/groups/pods/cpu.max", "800000 100000");
  write("/groups/pods/other/cpu.max", "100000 100000");
  write("/groups/pods/a:b/cpu.max", "300000 100000");
  write("/groups/pods/a:b/own/cpu.max", "max 100000");
  EXPECT_EQ(read(), 3);
  write("/groups/pods/a:b/own/cpu.max", "20000 10000");
  EXPECT_EQ(read(), 2);
}

TEST_F(Quota, OfVersion1InAContainerThatMountsOnlyItsOwnGroup) {
  write("/proc/self/cgroup",
        "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/id/job\n0::/");
  write("/proc/self/mountinfo",
        "31 30 0:27 / /sets rw - cgroup cgroup rw,cpuset\n"
        "32 30 0:28 /docker/id /cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "33 30 0:29 / /unified rw - cgroup2 cgroup2 rw");
  auto setQuota = [&](const std::string &group, const char *quota) {
    write(group + "/cpu.cfs_quota_us", quota);
    write(group + "/cpu.cfs_period_us", "100000");
  };
  setQuota("/sets", "100000");
  setQuota("/cpu", "-1");
  EXPECT_EQ(read(), INT64_MAX);
  setQuota("/cpu", "600000");
  EXPECT_EQ(read(), 6);
  setQuota("/cpu/job", "350000");
  EXPECT_EQ(read(), 4);
}
