#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "hashweave/error.hpp"
#include "hashweave/io.hpp"
#include "system/crypto.hpp"
#include "system/descriptor.hpp"

namespace hashweave {

namespace fs = std::filesystem;

namespace {

// The name that opening `path` would write to, so that a rename replaces that file and not a link to it. The folder
// must exist: tidying "missing/.." away would name a file that nobody has checked.
fs::path resolve(const fs::path& path) {
  fs::path name = fs::absolute(path);
  while (fs::is_symlink(name)) name = name.parent_path() / fs::read_symlink(name);
  struct stat folder{};
  checked_call(path, [&] { return stat(name.parent_path().c_str(), &folder); });
  return fs::canonical(name.parent_path()) / name.filename();
}

}  // namespace

struct Output::State {
  std::string name;
  Descriptor file;
  fs::path target, temporary;  // both empty for a stream
  pid_t creator = getpid();
  std::mutex mutex;
  std::uint64_t end = 0;
  std::uint64_t streamed = 0;
  std::map<std::uint64_t, Bytes> early_pieces;

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { discard(); }

  void discard() {
    file.reset();
    // A forked child that exits must not take its parent's file with it.
    if (!temporary.empty() && getpid() == creator) unlink(temporary.c_str());
    temporary.clear();
  }

  void require_open() const {
    if (!file.is_open()) throw InputError(name + " has already been committed or discarded");
  }

  void put(std::uint64_t offset, ByteView bytes) {
    while (!bytes.empty()) {
      if (target.empty()) file.await(POLLOUT, name);
      const ssize_t count = checked_call(name, [&] {
        return target.empty() ? ::write(file.number(), bytes.data(), bytes.size())
                              : pwrite(file.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      });
      bytes = bytes.subspan(count);
      offset += count;
      streamed += count;
    }
  }

  void write(std::uint64_t offset, ByteView bytes) {
    require_open();
    if (!target.empty()) {
      put(offset, bytes);
    } else {
      early_pieces[offset].assign(bytes.begin(), bytes.end());
      while (!early_pieces.empty() && early_pieces.begin()->first <= streamed) {
        // A write that failed half way is taken up where it stopped.
        const auto& [start, piece] = *early_pieces.begin();
        put(streamed, ByteView(piece).subspan(std::min<std::uint64_t>(streamed - start, piece.size())));
        early_pieces.erase(early_pieces.begin());
      }
    }
    end = std::max(end, offset + bytes.size());
  }
};

Output Output::file(const fs::path& path) {
  auto state = std::make_shared<State>();
  state->name = path;
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  checked_call(path, [&] { return exists || errno == ENOENT ? 0 : -1; });
  if ((exists && !S_ISREG(existing.st_mode)) || !path.has_filename()) {
    state->file.reset(checked_call(path, [&] { return open(path.c_str(), O_WRONLY | O_CLOEXEC); }));
    return Output(std::move(state));
  }
  if (exists) checked_call(path, [&] { return access(path.c_str(), W_OK); });
  state->target = resolve(path);
  const fs::path temporary =
      state->target.parent_path() / (".hashweave-" + std::to_string(crypto::random_seed()) + ".partial");
  const mode_t mode = exists ? existing.st_mode & 0777 : 0666;
  state->file.reset(
      checked_call(path, [&] { return open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode); }));
  state->temporary = temporary;
  return Output(std::move(state));
}

Output Output::descriptor(int descriptor, std::string name) {
  auto state = std::make_shared<State>();
  state->name = std::move(name);
  state->file.duplicate(descriptor, state->name);
  return Output(std::move(state));
}

void Output::write(std::uint64_t offset, ByteView bytes) const {
  const std::scoped_lock lock(state_->mutex);
  state_->write(offset, bytes);
}

void Output::append(ByteView bytes) const {
  const std::scoped_lock lock(state_->mutex);
  state_->write(state_->end, bytes);
}

void Output::commit() const {
  State& state = *state_;
  const std::scoped_lock lock(state.mutex);
  state.require_open();
  if (!state.early_pieces.empty()) throw InputError(state.name + " still lacks byte " + std::to_string(state.streamed));
  if (!state.target.empty()) {
    checked_call(state.name, [&] { return fsync(state.file.number()); });
    checked_call(state.name, [&] { return rename(state.temporary.c_str(), state.target.c_str()); });
    state.temporary.clear();
  }
  state.file.reset();
}

void Output::discard() const {
  const std::scoped_lock lock(state_->mutex);
  state_->discard();
}

}  // namespace hashweave
