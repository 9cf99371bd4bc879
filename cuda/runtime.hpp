// Errors, streams, pooled device memory and pinned staging.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/locks.hpp"
#include "compute/queue.hpp"
#include "cuda/tuning.hpp"

struct CUctx_st;

namespace hashweave::cuda {

std::string explain(cudaError_t status);
/// Throws DeviceError, saying what was being done.
void check(cudaError_t status, const char* doing);

class Card;

using Event = std::shared_ptr<CUevent_st>;
/// Waits for the second.
double seconds_between(const Event& start, const Event& stop);

/// A stream and its staging memory. Work on different lanes overlaps.
class Lane {
 public:
  explicit Lane(Card& card) : card_(card) {}

  [[nodiscard]] Card& card() const { return card_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// Marks the point that the queued work has reached.
  [[nodiscard]] Event record() const;
  /// Makes later work wait for that point of another lane.
  void await(const Event& event) const;
  /// Waits for the work so far, and lets the operation be interrupted.
  void pause() const;

  /// Waits for the work so far and delivers its results. Temporary copies and pinned memory are then gone.
  void wait();

  /// Device memory, pooled if the card can. Its last owner frees it in this lane's order, so any other lane must be
  /// done with it.
  std::shared_ptr<Word> allocate(std::size_t words);
  /// Pinned host memory, which is the lane's again at finish().
  Word* pinned(std::size_t words);
  /// The view itself if it is on the device; otherwise a copy that lives until finish().
  Matrices input(const Matrices& view);
  /// The same for results, which reach a host view at finish(). With `read`, the copy starts with the view's values.
  Matrices output(const Matrices& view, bool read = false);
  /// Copy between a host view and one on the card whose rows are evenly spaced. Pinned memory is not staged.
  void upload(const Matrices& host, const Matrices& device);
  void download(const Matrices& device, const Matrices& host);
  [[nodiscard]] bool is_pinned(const Matrices& host) const;
  /// Holds memory, which may be another lane's, until finish().
  void hold(std::shared_ptr<Word> memory) { held_.push_back(std::move(memory)); }
  /// Runs the work on the host at finish(), when the results have arrived and the pinned memory is still there.
  void then(std::function<void()> work) { followers_.push_back(std::move(work)); }

  template <class Value>
  const Value* input(std::span<const Value> values) {
    const auto* words = reinterpret_cast<const Word*>(values.data());
    const Matrices view = Matrices::dense(words, {1, 1, values.size_bytes() / sizeof(Word)}, kWordBits);
    return reinterpret_cast<const Value*>(input(view).data);
  }

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), std::size_t blocks, unsigned threads, std::size_t shared_bytes,
              std::type_identity_t<Parameters>... parameters) {
    void* addresses[] = {static_cast<void*>(&parameters)...};
    start(reinterpret_cast<const void*>(kernel), blocks, threads, shared_bytes, addresses, false);
  }
  /// All blocks must be resident at once, and may then synchronize.
  template <class... Parameters>
  void launch_together(void (*kernel)(Parameters...), std::size_t blocks, unsigned threads,
                       std::type_identity_t<Parameters>... parameters) {
    void* addresses[] = {static_cast<void*>(&parameters)...};
    start(reinterpret_cast<const void*>(kernel), blocks, threads, 0, addresses, true);
  }

 private:
  friend class Card;
  friend class Job;
  struct Pinned {
    std::shared_ptr<Word> memory;
    std::size_t words, used;
  };
  struct Transfer {
    Matrices from, to;
  };

  void start(const void* kernel, std::size_t blocks, unsigned threads, std::size_t shared_bytes, void** parameters,
             bool cooperative);
  void transfer(const Matrices& from, const Matrices& to, cudaMemcpyKind kind) const;
  Matrices temporary_like(const Matrices& view);
  void begin();
  void send_outputs();
  void finish();
  void forget() noexcept;

  Card& card_;
  std::shared_ptr<CUstream_st> stream_;
  bool busy_ = false;
  std::vector<Pinned> pinned_;
  std::vector<std::shared_ptr<Word>> temporaries_, held_;
  std::vector<std::function<void()>> followers_;
  std::vector<Transfer> outputs_;   // device to host, not yet queued
  std::vector<Transfer> arrivals_;  // pinned to host, once the stream is done
};

/// One GPU. It lives as long as the process, since arrays may be freed at any time up to exit.
class Card {
 public:
  static Card& get(int ordinal);

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] const cudaDeviceProp& properties() const { return properties_; }
  [[nodiscard]] std::size_t multiprocessors() const { return properties_.multiProcessorCount; }
  /// What work() takes by the card's own clock: for each job, from its first piece to the end of its last.
  double time(const std::function<void()>& work);
  /// For calls made by destructors: the next job throws their error.
  void defer(cudaError_t status) noexcept;

  /// For known-answer checks and constants, inside a Job. No operation uses this lane.
  Lane& setup_lane();
  [[nodiscard]] bool is_checking(const Lane& lane) const { return &lane == &setup_lane_; }
  /// Whether each set of kernels that has been checked has passed.
  std::map<std::array<unsigned, 4>, bool> checks;
  /// The buffers that stay between batches, the oldest first. A Job guards the list.
  std::deque<std::weak_ptr<KeptBuffer>> kept;

 private:
  friend class Job;
  friend class Lane;
  explicit Card(int ordinal);
  void free(Word* memory, cudaStream_t stream) noexcept;

  int ordinal_;
  cudaDeviceProp properties_{};
  cudaMemPool_t pool_ = nullptr;  // stays null on a card that has no pools
  InterruptibleMutex mutex_;
  std::atomic<cudaError_t> deferred_ = cudaSuccess;
  struct Stopwatch {
    double earlier_jobs = 0, this_job = 0;
    Event job_start{};
  };
  std::optional<Stopwatch> stopwatch_;
  // One lane uploads while the next computes and the third downloads.
  std::array<Lane, 3> lanes_{Lane(*this), Lane(*this), Lane(*this)};
  Lane share_lane_{*this};
  Lane setup_lane_{*this};
};

/// Makes a card this thread's current one for a while, and creates a context on no other.
class Selection {
 public:
  explicit Selection(Card& card);
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;
  ~Selection();

 private:
  Card& card_;
  int previous_device_ = 0;
  CUctx_st* previous_context_ = nullptr;
};

/// Holds a card for one operation, whose pieces take the lanes in turn. If it ends by an exception, queued work is
/// waited for and its results are dropped.
class Job {
 public:
  explicit Job(Card& card);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  [[nodiscard]] Card& card() const { return card_; }
  /// Waits for that lane's last piece.
  Lane& next_lane();
  /// Waits for all pieces and delivers their results. More may follow.
  void finish();

  /// Calls the work with a further lane, which runs beside the pieces, and then waits for that lane.
  void beside_pieces(const std::function<void(Lane&)>& work);

  /// Counts what the pool holds unused.
  [[nodiscard]] std::size_t free_bytes() const;
  /// The most that one piece may allocate, up to `wanted`, with one on each lane.
  [[nodiscard]] std::size_t piece_bytes(std::size_t wanted) const;

 private:
  Card& card_;
  std::scoped_lock<InterruptibleMutex> lock_;
  Selection selection_;
  std::size_t turn_ = 0;
};

}  // namespace hashweave::cuda
