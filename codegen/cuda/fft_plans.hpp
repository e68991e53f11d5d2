// cuFFT plans take up to a quarter of a second to make, so the recent ones are kept.
#pragma once

#include <lazuli/codegen/plan/calls.hpp>
#include <lazuli/core/lru_cache.hpp>

#include <cufft.h>

#include <memory>

namespace lazuli::detail::cuda_backend {

// Owns no work area: each run borrows that of its stream.
class FftPlan {
 public:
  FftPlan(ElementType type, Index n);
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan();

  [[nodiscard]] Index work_bytes() const { return static_cast<Index>(work_bytes_); }
  void execute(Direction direction, void* from, void* to, void* work_area,
               cudaStream_t stream) const;

 private:
  FftPlan();

  cufftHandle handle_ = CUFFT_PLAN_NULL;
  std::size_t work_bytes_ = 0;
};

class FftPlans {
 public:
  const std::shared_ptr<const FftPlan>& of(ElementType type, Index n);
  void clear() { cache_.clear(); }

 private:
  static constexpr std::size_t most_plans = 64;
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;

  // Keyed on the length, which is negated for double precision.
  LruCache<Index, std::shared_ptr<const FftPlan>> cache_{most_bytes};
};

}  // namespace lazuli::detail::cuda_backend
