#pragma once

#include "compute/backend.hpp"

namespace hashweave {

/// Calls the stage with a queue whose buffers are host memory, and whose operations are the backend's blocking ones.
void run_on_host_queue(Backend& backend, Range share, const Stage& stage);

}  // namespace hashweave
