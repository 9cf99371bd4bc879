// The thread pool.
#include "base/threads.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <barrier>
#include <set>

#include "base/thread_pool.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

constexpr std::size_t kLongTask = 1'000'000;

class Threads : public ::testing::Test {
 protected:
  void SetUp() override { set_threads_for_caller(4); }
  void TearDown() override { set_threads_for_caller(std::nullopt); }

  // The tasks wait for each other, so each must have a thread.
  static std::set<pid_t> threads_of_a_loop() {
    std::array<pid_t, 4> ids{};
    std::barrier all_started(ids.size());
    parallel_for(ids.size(), kLongTask, [&](std::size_t i) {
      ids[i] = gettid();
      all_started.arrive_and_wait();
    });
    return {std::from_range, ids};
  }
};

TEST_F(Threads, LoopsReuseTheSameThreads) {
  stop_idle_threads();
  const std::set<pid_t> first = threads_of_a_loop();
  EXPECT_EQ(first.size(), 4);
  for (int loop = 0; loop < 20; ++loop) EXPECT_EQ(threads_of_a_loop(), first);
}

TEST_F(Threads, BothSidesOfAForkGetThreads) {
  threads_of_a_loop();
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(threads_of_a_loop().size() == 4 ? 0 : 1);
  }
  EXPECT_EQ(threads_of_a_loop().size(), 4);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(Threads, NestedLoopsShareTheThreadsAndRunEveryTaskOnce) {
  for (int round = 0; round < 200; ++round) {
    std::array<std::atomic<int>, 20> runs{};
    parallel_for(2, kLongTask, [&](std::size_t outer) {
      EXPECT_EQ(available_threads(), 2);
      parallel_for(10, kLongTask, [&](std::size_t inner) { ++runs[10 * outer + inner]; });
    });
    for (const std::atomic<int>& count : runs) ASSERT_EQ(count, 1);
  }
}

TEST_F(Threads, AFailureCancelsNestedWorkAndIsTheOneReported) {
  const auto task = [](std::size_t i) {
    if (i == 0) throw InputError("the cause");
    parallel_for(2, kLongTask, [](std::size_t) {
      while (true) check_interrupt();
    });
  };
  EXPECT_THROW(side_by_side(2, task), InputError);
}

}  // namespace
}  // namespace hashweave::testing
