// What the threads and blocks of a kernel need to work together.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device {

inline constexpr int warp_size = 32;

__device__ inline int thread() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ inline int warp() { return static_cast<int>(threadIdx.x / warp_size); }

// The block's shared memory, which the launch sizes. Each use ends with a barrier.
template <class T>
__device__ T* shared_memory() {
  extern __shared__ int4 aligned_words[];
  return reinterpret_cast<T*>(aligned_words);
}

// For any type of whole words. The lane counts modulo the warp's size.
template <class T>
__device__ T from_any_lane(const T& own, int source) {
  int words[sizeof(T) / sizeof(int)];
  memcpy(words, &own, sizeof words);
#pragma unroll
  for (int& word : words) {
    word = __shfl_sync(~0U, word, source);
  }
  T received;
  memcpy(&received, words, sizeof words);
  return received;
}

// To shared memory, or else a zero. Nothing waits for it before finish_copies().
template <class T>
__device__ void start_copy(T& to, const T* from, bool exists) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(
                     static_cast<unsigned>(__cvta_generic_to_shared(&to))),
                 "l"(from), "n"(sizeof(T)), "r"(exists ? static_cast<int>(sizeof(T)) : 0));
  } else
#endif
  {
    to = exists ? *from : T{};
  }
}

__device__ inline void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

// One thread calls this for its block, after a barrier. It is true for the last of `blocks`, which
// then sees what the others wrote. The counter wraps to zero, ready for the next launch.
__device__ inline bool arrives_last(unsigned* counter, int blocks) {
  const auto others = static_cast<unsigned>(blocks - 1);
  __threadfence();
  const bool last = atomicInc(counter, others) == others;
  if (last) {
    __threadfence();
  }
  return last;
}

}  // namespace lazuli::detail::device
