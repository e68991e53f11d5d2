// cuSOLVER steers eigh and svd from the host, for up to seconds. They get streams of their own and
// hold no lock, so that the statements of other threads do not queue up behind them.
#pragma once

#include <lazuli/codegen/cuda/handles.hpp>
#include <lazuli/core/devices/cuda_runtime.hpp>

#include <list>
#include <mutex>

namespace lazuli::detail::cuda_backend {

class SideStreams {
 public:
  struct Stream {
    gpu::OwnedStream stream = gpu::make_unordered_stream();
    SolverHandle solver = {};
  };

  // Calls use(stream) with one that no other thread has, on the current device.
  template <class Use>
  void with_one(const Use& use) {
    std::list<Stream> taken;
    {
      const std::scoped_lock lock(mutex_);
      taken.splice(taken.end(), idle_, idle_.begin(),
                   std::next(idle_.begin(), idle_.empty() ? 0 : 1));
    }
    use(taken.empty() ? taken.emplace_back() : taken.front());
    const std::scoped_lock lock(mutex_);
    idle_.splice(idle_.end(), taken);
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    idle_.clear();
  }

 private:
  std::mutex mutex_;
  std::list<Stream> idle_;
};

}  // namespace lazuli::detail::cuda_backend
