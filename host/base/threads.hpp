#pragma once

#include <cstddef>
#include <functional>
#include <optional>

namespace hashweave {

/// Runs task(0) to task(count - 1) on up to available_threads() threads and rethrows the first failure. `nanoseconds`
/// is a rough cost of one task, so that threads are woken only for work that repays them. If there are fewer tasks than
/// threads, calls made inside the tasks share the rest.
void parallel_for(std::size_t count, std::size_t nanoseconds, const std::function<void(std::size_t)>& task);

/// As parallel_for(), for tasks that mostly wait. Each gets a thread, and may use as many as the caller could. Task 0
/// runs on the caller's.
void side_by_side(std::size_t count, const std::function<void(std::size_t)>& task);

/// Runs brief work that must not stop half way. check_interrupt() never throws inside it, and nothing else may.
void without_interruption(const std::function<void()>& work) noexcept;

/// Overrides num_threads() for the calling thread alone, until it is called with nothing.
void set_threads_for_caller(std::optional<int> count);

/// The threads that a parallel_for() called from here may use.
std::size_t available_threads();

/// Throws if the operation is to stop. Work that takes over a tenth of a second calls it; parallel_for() does between
/// tasks.
void check_interrupt();

}  // namespace hashweave
