#pragma once

#include <cstddef>
#include <functional>
#include <optional>

namespace hashweave {

/// Runs task(0) to task(count - 1) on up to num_threads() threads and rethrows the first failure. `nanoseconds` is a
/// rough cost of one task: threads are started only for work that repays them, and end with the call, so fork is safe.
/// Calls made inside a task run on its thread.
void parallel_for(std::size_t count, std::size_t nanoseconds, const std::function<void(std::size_t)>& task);

/// The same with a thread for each task, for tasks that mostly wait.
void side_by_side(std::size_t count, const std::function<void(std::size_t)>& task);

/// Overrides num_threads() for the calling thread alone, until it is called with nothing.
void set_threads_for_caller(std::optional<int> count);

/// The threads that a parallel_for() called from here may use.
std::size_t available_threads();

/// Throws if the operation is to stop. Work that takes over a tenth of a second calls it; parallel_for() does between
/// tasks.
void check_interrupt();

}  // namespace hashweave
