#include <sys/stat.h>

#include <algorithm>

#include "base/descriptor.hpp"
#include "base/locks.hpp"
#include "base/memory.hpp"
#include "hashweave/error.hpp"
#include "hashweave/io.hpp"

namespace hashweave {
namespace {

using Clock = std::chrono::steady_clock;

// A fast writer sends megabytes in this time, which is enough for a batch, and a slow one is hardly delayed.
constexpr std::chrono::milliseconds kGatheringTime{2};

std::size_t copy_from(ByteView bytes, std::uint64_t offset, std::span<std::uint8_t> target) {
  const ByteView rest = bytes.subspan(std::min<std::uint64_t>(offset, bytes.size()));
  const std::size_t count = std::min(rest.size(), target.size());
  std::copy_n(rest.begin(), count, target.begin());
  return count;
}

}  // namespace

struct Source::State {
  std::string name;
  std::function<void(std::uint64_t, std::span<std::uint8_t>)> fetch;  // unless it is a file
  Descriptor file;
  std::optional<std::uint64_t> size;
  struct stat opened{};
  off_t start = 0;

  Origin origin;
  InterruptibleMutex pipe_mutex;
  std::uint64_t pipe_position = 0;
  Bytes read_ahead;  // taken from the pipe, and standing at pipe_position

  [[nodiscard]] struct stat status() const {
    struct stat now{};
    checked_call(name, [&] { return fstat(file.number(), &now); });
    return now;
  }

  void inspect() {
    opened = status();
    if (S_ISDIR(opened.st_mode)) {
      throw std::filesystem::filesystem_error("cannot read", name, std::make_error_code(std::errc::is_a_directory));
    }
    if (S_ISFIFO(opened.st_mode)) file.widen_pipe();
    if (!S_ISREG(opened.st_mode)) return;
    start = checked_call(name, [&] { return lseek(file.number(), 0, SEEK_CUR); });
    size = std::max<off_t>(opened.st_size - start, 0);
  }

  [[nodiscard]] std::size_t read_file(std::uint64_t offset, std::span<std::uint8_t> target) const {
    std::size_t done = 0;
    for (ssize_t count = 1; count > 0 && done < target.size(); done += count) {
      count = checked_call(name, [&] {
        return pread(file.number(), &target[done], target.size() - done, start + static_cast<off_t>(offset + done));
      });
    }
    return done;
  }

  std::size_t take_from_pipe(std::span<std::uint8_t> target, Wait wait) {
    origin.require_this_process(name);
    std::size_t done = copy_from(read_ahead, 0, target);
    read_ahead.erase(read_ahead.begin(), read_ahead.begin() + static_cast<std::ptrdiff_t>(done));
    Clock::time_point deadline;
    for (ssize_t count = 1; count > 0 && done < target.size(); done += count) {
      if (wait == Wait::kForAll || done == 0) {
        file.await(POLLIN, name);
        deadline = Clock::now() + kGatheringTime;
      } else if (!file.ready_within(std::chrono::round<std::chrono::milliseconds>(deadline - Clock::now()), POLLIN,
                                    name)) {
        break;
      }
      count = checked_call(name, [&] { return ::read(file.number(), &target[done], target.size() - done); });
    }
    return done;
  }

  std::size_t read_pipe(std::uint64_t offset, std::span<std::uint8_t> target, Wait wait) {
    const std::scoped_lock lock(pipe_mutex);
    if (offset < pipe_position) throw InputError(name + " is a pipe, so it cannot be read a second time");
    while (pipe_position < offset) {
      const std::size_t count =
          take_from_pipe(target.first(std::min<std::uint64_t>(target.size(), offset - pipe_position)), Wait::kForAll);
      if (count == 0) return 0;
      pipe_position += count;
    }
    const std::size_t count = take_from_pipe(target, wait);
    pipe_position += count;
    return count;
  }
};

Source Source::file(const std::filesystem::path& path) {
  auto state = std::make_shared<State>();
  state->name = path;
  state->file.reset(checked_call(path, [&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC); }));
  state->inspect();
  return Source(std::move(state));
}

Source Source::descriptor(int descriptor, std::string name) {
  auto state = std::make_shared<State>();
  state->name = std::move(name);
  state->file.duplicate(descriptor, state->name);
  state->inspect();
  return Source(std::move(state));
}

Source Source::memory(ByteView bytes, std::shared_ptr<const void> owner) {
  return function("the buffer", bytes.size(),
                  [bytes, owner = std::move(owner)](std::uint64_t offset, std::span<std::uint8_t> target) {
                    std::ranges::copy(bytes.subspan(offset, target.size()), target.begin());
                  });
}

Source Source::function(std::string name, std::uint64_t size,
                        std::function<void(std::uint64_t, std::span<std::uint8_t>)> read) {
  auto state = std::make_shared<State>();
  state->name = std::move(name);
  state->fetch = std::move(read);
  state->size = size;
  return Source(std::move(state));
}

const std::string& Source::name() const { return state_->name; }

std::optional<std::uint64_t> Source::size() const { return state_->size; }

std::optional<std::uint64_t> Source::size_by_reading_ahead(std::size_t limit) const {
  State& state = *state_;
  if (state.size) return state.size;
  const std::scoped_lock lock(state.pipe_mutex);
  Bytes bytes(std::max(limit, state.read_ahead.size()));
  bytes.resize(state.take_from_pipe(bytes, Wait::kForAll));
  state.read_ahead = std::move(bytes);
  if (state.read_ahead.size() >= limit) return std::nullopt;
  return state.pipe_position + state.read_ahead.size();
}

bool Source::has_changed() const {
  if (!S_ISREG(state_->opened.st_mode)) return false;
  const auto mark = [](const struct stat& file) {
    return std::tuple(file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  };
  return mark(state_->status()) != mark(state_->opened);
}

std::size_t Source::read(std::uint64_t offset, std::span<std::uint8_t> target, Wait wait) const {
  State& state = *state_;
  if (!state.size) return state.read_pipe(offset, target, wait);
  if (state.fetch)
    target = target.first(std::min<std::uint64_t>(target.size(), *state.size - std::min(offset, *state.size)));
  // A file ends with the first piece that comes short.
  std::atomic<std::size_t> count = target.size();
  for_each_piece_in_parallel(target.size(), [&](std::size_t first, std::size_t bytes) {
    if (state.fetch) return state.fetch(offset + first, target.subspan(first, bytes));
    const std::size_t end = first + state.read_file(offset + first, target.subspan(first, bytes));
    for (std::size_t known = count; end < std::min(known, first + bytes) && !count.compare_exchange_weak(known, end);) {
    }
  });
  return count;
}

}  // namespace hashweave
