// cuFFT plans take up to a quarter of a second to make, so the recent ones are kept.
#pragma once

#include <lazuli/codegen/steps/calls.hpp>
#include <lazuli/core/lru_cache.hpp>

#include <cufft.h>
#include <boost/container_hash/hash.hpp>

#include <memory>

namespace lazuli::detail::cuda_backend {

// All that a plan depends on, apart from its GPU. One serves both directions of a complex
// transform.
struct FftKey {
  // In elements: between neighbours in a signal, and between signals or a matrix's columns.
  struct Steps {
    Index within;
    Index between;

    bool operator==(const Steps&) const = default;
  };

  cufftType type;
  Shape shape;
  Axes axes;
  Index planes;
  Steps from;
  Steps to;

  explicit FftKey(const Fft& call);
  bool operator==(const FftKey&) const = default;
};

// Owns no work area: each run borrows that of its stream.
class FftPlan {
 public:
  explicit FftPlan(const FftKey& key);

  [[nodiscard]] const FftKey& key() const { return key_; }
  [[nodiscard]] Index work_bytes() const { return static_cast<Index>(work_bytes_); }
  void execute(Transform transform, void* from, void* to, void* work_area,
               cudaStream_t stream) const;

 private:
  class Handle {
   public:
    Handle();
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle();

    [[nodiscard]] cufftHandle get() const { return handle_; }

   private:
    cufftHandle handle_ = {};
  };

  FftKey key_;
  Handle handle_;
  std::size_t work_bytes_ = 0;
};

class FftPlans {
 public:
  std::shared_ptr<const FftPlan> of(const Fft& call);
  void clear() { cache_.clear(); }

 private:
  static constexpr std::size_t most_plans = 64;
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;

  struct Hash {
    std::size_t operator()(const FftKey& key) const {
      return boost::hash_value(std::array{key.shape.rows, key.shape.cols, key.from.between});
    }
  };

  LruCache<FftKey, std::shared_ptr<const FftPlan>, Hash> cache_{most_bytes};
};

}  // namespace lazuli::detail::cuda_backend
