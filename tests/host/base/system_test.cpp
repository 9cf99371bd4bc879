// Syncing names, CPU quotas, and locks across fork.
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <latch>

#include "base/locks.hpp"
#include "base/processors.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

namespace fs = std::filesystem;

// Told the path of each descriptor that is synced.
std::function<void(const fs::path&)> on_sync;

class System : public ::testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder); }
  void TearDown() override {
    on_sync = nullptr;
    fs::remove_all(folder);
  }

  void write(const fs::path& name, const char* text) const {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
  }

  fs::path folder = fs::canonical(fs::temp_directory_path()) / ("hashweave-test-" + std::to_string(getpid()));
};

bool holds_in_child(const std::function<bool()>& test) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(test() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST_F(System, ContentIsSyncedBeforeItIsNamedAndTheFolderAfter) {
  std::vector<std::string> events;
  on_sync = [&](const fs::path& synced) {
    events.push_back(std::string(synced == folder ? "folder" : "file") + (fs::exists(folder / "out") ? " named" : ""));
  };
  const Output output = Output::file(folder / "out");
  output.append(Bytes{1, 2, 3});
  output.commit();
  EXPECT_EQ(events, (std::vector<std::string>{"file", "folder named"}));
}

TEST_F(System, AKeyAndItsFolderAreSynced) {
  std::vector<fs::path> synced;
  on_sync = [&](const fs::path& path) { synced.push_back(path); };
  Key::generate("kfm").save(folder / "key");
  EXPECT_EQ(synced, (std::vector{folder / "key", folder}));
}

TEST_F(System, TheLeastQuotaOfAnyAncestorCounts) {
  EXPECT_EQ(processor_quota(folder), std::nullopt);
  write("proc/self/cgroup", "0::/pod/container\n");
  write("sys/fs/cgroup/pod/container/cpu.max", "max 100000\n");
  EXPECT_EQ(processor_quota(folder), std::nullopt);
  write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(processor_quota(folder), 8);
  write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(processor_quota(folder), 3);
}

TEST_F(System, AVersionOneQuotaCountsWhereAContainerSeesIt) {
  write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(processor_quota(folder), std::nullopt);
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(processor_quota(folder), 1);
}

TEST_F(System, AChildRefillsAHeldCacheAndRefusesAHeldObject) {
  Cache<int> held;
  Cache<int> idle;
  InterruptibleMutex object;
  std::latch inside(1);
  std::latch forked(1);
  idle.with([](int& value) { value = 7; });
  const std::jthread holder([&] {
    const std::scoped_lock lock(object);
    held.with([&](int& value) {
      value = 7;
      inside.count_down();
      forked.wait();
    });
  });
  inside.wait();
  const auto value_of = [](Cache<int>& cache) { return cache.with([](int value) { return value; }); };
  const auto is_refused = [&] {
    try {
      const std::scoped_lock lock(object);
    } catch (const InputError&) {
      return true;
    }
    return false;
  };
  EXPECT_TRUE(
      holds_in_child([&] { return value_of(held) == 0 && value_of(idle) == 7 && is_refused() && is_refused(); }));
  forked.count_down();
  EXPECT_EQ(value_of(held), 7);
  EXPECT_FALSE(is_refused());
}

TEST_F(System, AForkNeverCatchesABriefLockHeld) {
  BriefMutex mutex;
  bool half_changed = false;
  const std::jthread changer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::scoped_lock lock(mutex);
      half_changed = true;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      half_changed = false;
    }
  });
  for (int i = 0; i < 20; ++i) {
    EXPECT_TRUE(holds_in_child([&] {
      const std::scoped_lock lock(mutex);
      return !half_changed;
    }));
  }
}

TEST_F(System, AnInterruptibleMutexExcludes) {
  InterruptibleMutex mutex;
  int count = 0;
  const auto add = [&] {
    for (int i = 0; i < 20'000; ++i) {
      const std::scoped_lock lock(mutex);
      ++count;
    }
  };
  {
    const std::array threads{std::jthread(add), std::jthread(add), std::jthread(add)};
  }
  EXPECT_EQ(count, 60'000);
}

}  // namespace
}  // namespace hashweave::testing

// Takes the place of the C library's, for this whole program.
extern "C" int fsync(int descriptor) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  using hashweave::testing::on_sync;
  if (on_sync) on_sync(std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor)));
  return static_cast<int>(syscall(SYS_fsync, descriptor));
}
