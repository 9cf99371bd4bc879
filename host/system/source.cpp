#include <sys/stat.h>

#include <algorithm>
#include <mutex>

#include "hashweave/error.hpp"
#include "hashweave/io.hpp"
#include "system/descriptor.hpp"

namespace hashweave {

struct Source::State {
  std::string name;
  ByteView memory;
  std::shared_ptr<const void> owner;
  Descriptor file;
  std::optional<std::uint64_t> size;
  off_t start = 0;
  std::mutex pipe_mutex;
  std::uint64_t pipe_position = 0;

  void inspect() {
    struct stat status{};
    checked_call(name, [&] { return fstat(file.number(), &status); });
    if (S_ISDIR(status.st_mode)) {
      throw std::filesystem::filesystem_error("cannot read", name, std::make_error_code(std::errc::is_a_directory));
    }
    if (!S_ISREG(status.st_mode)) return;
    start = checked_call(name, [&] { return lseek(file.number(), 0, SEEK_CUR); });
    size = std::max<off_t>(status.st_size - start, 0);
  }

  std::size_t read_file(std::uint64_t offset, std::span<std::uint8_t> target, Wait wait) const {
    std::size_t done = 0;
    while (done < target.size()) {
      if (!size && wait == Wait::kForSome && done > 0 && !file.ready_soon(POLLIN, name)) break;
      if (!size) file.await(POLLIN, name);
      const auto rest = target.subspan(done);
      const ssize_t count = checked_call(name, [&] {
        return size ? pread(file.number(), rest.data(), rest.size(), start + static_cast<off_t>(offset + done))
                    : ::read(file.number(), rest.data(), rest.size());
      });
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  std::size_t read_pipe(std::uint64_t offset, std::span<std::uint8_t> target, Wait wait) {
    const std::scoped_lock lock(pipe_mutex);
    if (offset < pipe_position) throw InputError(name + " is a pipe, so it cannot be read a second time");
    while (pipe_position < offset) {
      const std::size_t count =
          read_file(0, target.first(std::min<std::uint64_t>(target.size(), offset - pipe_position)), Wait::kForAll);
      if (count == 0) return 0;
      pipe_position += count;
    }
    const std::size_t count = read_file(0, target, wait);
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
  auto state = std::make_shared<State>();
  state->name = "the buffer";
  state->memory = bytes;
  state->owner = std::move(owner);
  state->size = bytes.size();
  return Source(std::move(state));
}

const std::string& Source::name() const { return state_->name; }

std::optional<std::uint64_t> Source::size() const { return state_->size; }

std::size_t Source::read(std::uint64_t offset, std::span<std::uint8_t> target, Wait wait) const {
  if (state_->file.is_open())
    return state_->size ? state_->read_file(offset, target, wait) : state_->read_pipe(offset, target, wait);
  const ByteView rest = state_->memory.subspan(std::min<std::uint64_t>(offset, state_->memory.size()));
  const std::size_t count = std::min(rest.size(), target.size());
  std::copy_n(rest.begin(), count, target.begin());
  return count;
}

}  // namespace hashweave
