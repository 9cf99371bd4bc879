#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "base/crypto.hpp"
#include "base/locks.hpp"
#include "base/memory.hpp"
#include "base/paths.hpp"
#include "base/scratch_file.hpp"
#include "base/secret_files.hpp"
#include "hashweave/error.hpp"
#include "hashweave/io.hpp"

namespace hashweave {

namespace fs = std::filesystem;

struct Output::State {
  std::string name;
  std::optional<Source> memory;  // set if the output is memory, which `store` writes to
  std::function<void(std::uint64_t, ByteView)> store;
  Descriptor stream;
  ScratchFile file;        // the file to be, or a stream's early pieces
  fs::path target, draft;  // both empty for a stream; the draft is also empty once it has been renamed
  bool resumable = false;
  bool replaces_content = false;  // of a stream that was named by a path
  Origin origin;
  InterruptibleMutex mutex;
  std::uint64_t end = 0;
  std::uint64_t streamed = 0;
  std::map<std::uint64_t, std::size_t> early_pieces;  // by offset

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { discard(); }

  void discard() {
    std::error_code ignored;
    // A forked child that exits must not take its parent's file with it.
    if (!draft.empty() && origin.is_this_process() && (!resumable || fs::is_empty(draft, ignored)))
      fs::remove(draft, ignored);
    draft.clear();
    file.close();
    stream.reset();
    store = nullptr;
  }

  void require_open() const {
    origin.require_this_process(name);
    if (!stream.is_open() && !file.is_open() && !store)
      throw InputError(name + " has already been committed or discarded");
  }

  // What the path holds may have changed since the output was opened, so it is looked at again.
  void replace_target(std::uint64_t size) {
    const int number = file.descriptor().number();
    refuse_secret_file(target, name);
    checked_call(name, [&] { return ftruncate(number, static_cast<off_t>(size)); });
    copy_permissions(target, file.descriptor(), true);
    checked_call(name, [&] { return fsync(number); });
    checked_call(name, [&] { return rename(draft.c_str(), target.c_str()); });
    draft.clear();
  }

  // Without this, the end of a longer file would pass for part of the output.
  void cut_off_old_content() const {
    struct stat status{};
    checked_call(name, [&] { return fstat(stream.number(), &status); });
    if (!S_ISREG(status.st_mode) || (fcntl(stream.number(), F_GETFL) & O_APPEND) != 0) return;
    const off_t position = lseek(stream.number(), 0, SEEK_CUR);
    if (position < status.st_size) checked_call(name, [&] { return ftruncate(stream.number(), position); });
  }

  // A write that failed half way is taken up where it stopped.
  void send(std::uint64_t offset, ByteView bytes) {
    while (streamed < offset + bytes.size()) {
      const ByteView rest = bytes.subspan(streamed - offset);
      stream.await(POLLOUT, name);
      streamed += checked_call(name, [&] { return ::write(stream.number(), rest.data(), rest.size()); });
    }
  }

  void write_to_stream(std::uint64_t offset, ByteView bytes) {
    if (offset > streamed) {
      if (!file.is_open()) file.open_unnamed({});
      file.write(offset, bytes);
      early_pieces[offset] = bytes.size();
      return;
    }
    send(offset, bytes);
    while (!early_pieces.empty() && early_pieces.begin()->first <= streamed) {
      const auto [start, size] = *early_pieces.begin();
      Bytes piece(size);
      file.read(start, piece);
      send(start, piece);
      file.forget(start, size);
      early_pieces.erase(start);
    }
  }

  void require_room(std::uint64_t bytes) const {
    if (const std::uint64_t room = memory ? memory->size().value_or(0) : bytes; bytes > room)
      throw InputError(name + " has " + std::to_string(room) + " bytes, but " + std::to_string(bytes) + " are needed");
  }

  // Without an offset, the bytes go after the furthest so far. Threads write to memory at the same time.
  void write(std::optional<std::uint64_t> wanted_offset, ByteView bytes) {
    std::unique_lock lock(mutex);
    require_open();
    const std::uint64_t offset = wanted_offset.value_or(end);
    require_room(offset + bytes.size());
    if (!store) stream.is_open() ? write_to_stream(offset, bytes) : file.write(offset, bytes);
    end = std::max(end, offset + bytes.size());
    if (const auto to_memory = store) {
      lock.unlock();
      for_each_piece_in_parallel(bytes.size(), [&](std::size_t first, std::size_t count) {
        to_memory(offset + first, bytes.subspan(first, count));
      });
    }
  }
};

Output Output::open_file(const fs::path& path, const std::optional<Digest>& id) {
  auto state = std::make_shared<State>();
  state->name = path;
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  checked_call(path, [&] { return exists || errno == ENOENT ? 0 : -1; });
  const Destination destination = path.has_filename() ? follow_links(path) : Destination{path};
  if (destination.own_descriptor) {
    Output output = descriptor(*destination.own_descriptor, path);
    output.state_->replaces_content = true;
    return output;
  }
  refuse_secret_file(destination.path, path);
  if ((exists && !S_ISREG(existing.st_mode)) || !path.has_filename() || destination.is_open_file) {
    const int flags = O_WRONLY | O_CLOEXEC | (S_ISREG(existing.st_mode) ? O_APPEND : 0);
    state->stream.reset(checked_call(path, [&] { return open(path.c_str(), flags); }));
    return Output(std::move(state));
  }
  if (exists) checked_call(path, [&] { return access(path.c_str(), W_OK); });
  state->target = destination.path;
  state->resumable = id.has_value();
  Digest tag{};
  if (id) {
    tag = crypto::sha256(crypto::frame({"hashweave/v1/resume", ByteView(*id), state->target.filename().c_str()}));
  } else {
    crypto::fill_random(tag);
  }
  const fs::path draft =
      state->target.parent_path() / (".hashweave-" + crypto::hex(ByteView(tag).first(12)) + ".partial");
  state->file.open_named(draft, exists ? 0600 : 0666, state->resumable, path);
  state->draft = draft;
  copy_permissions(state->target, state->file.descriptor(), false);
  return Output(std::move(state));
}

Output Output::file(const fs::path& path) { return open_file(path, std::nullopt); }

Output Output::resumable_file(const fs::path& path, const Digest& id) { return open_file(path, id); }

Output Output::descriptor(int descriptor, std::string name) {
  auto state = std::make_shared<State>();
  state->name = std::move(name);
  state->stream.duplicate(descriptor, state->name);
  if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) throw InputError(state->name + " is not open for writing");
  state->stream.widen_pipe();
  refuse_secret_file("/proc/self/fd/" + std::to_string(descriptor), state->name);
  return Output(std::move(state));
}

Output Output::memory(std::span<std::uint8_t> bytes, std::shared_ptr<const void> owner) {
  const Source stored = Source::memory(bytes, std::move(owner));
  return function(stored,
                  [bytes, stored](std::uint64_t offset, ByteView piece) { std::ranges::copy(piece, &bytes[offset]); });
}

Output Output::function(Source stored, std::function<void(std::uint64_t, ByteView)> write) {
  auto state = std::make_shared<State>();
  state->name = stored.name();
  state->memory = std::move(stored);
  state->store = std::move(write);
  return Output(std::move(state));
}

void Output::require_room(std::uint64_t bytes) const { state_->require_room(bytes); }

void Output::write(std::uint64_t offset, ByteView bytes) const { state_->write(offset, bytes); }

void Output::append(ByteView bytes) const { state_->write(std::nullopt, bytes); }

void Output::commit(std::optional<std::uint64_t> size) const {
  State& state = *state_;
  const std::scoped_lock lock(state.mutex);
  state.require_open();
  if (!state.early_pieces.empty()) throw InputError(state.name + " still lacks byte " + std::to_string(state.streamed));
  if (state.replaces_content) state.cut_off_old_content();
  if (!state.draft.empty()) state.replace_target(size.value_or(state.end));
  if (!state.target.empty()) sync_name(state.target, state.file.descriptor());
  state.discard();
}

void Output::discard() const {
  const std::scoped_lock lock(state_->mutex);
  state_->discard();
}

void Output::discard_for_good() const {
  const std::scoped_lock lock(state_->mutex);
  state_->resumable = false;
  state_->discard();
}

std::optional<Source> Output::written() const {
  const std::scoped_lock lock(state_->mutex);
  state_->require_open();
  if (state_->target.empty()) return state_->memory;
  return Source::descriptor(state_->file.descriptor().number(), state_->name);
}

fs::path Output::directory() const { return state_->target.parent_path(); }

fs::path Output::draft() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->draft;
}

fs::path Output::journal() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->resumable ? fs::path(state_->draft).replace_extension(".packets") : fs::path();
}

}  // namespace hashweave
