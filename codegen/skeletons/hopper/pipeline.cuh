// Tiles on their way into shared memory, by Hopper's copy engine. One thread of each block starts
// the copies, and the warpgroups that multiply them never touch global memory.
#pragma once
#include <lazuli/codegen/element/shared.cuh>
#include <lazuli/codegen/skeletons/common/cluster.cuh>

namespace lazuli::detail::device {

inline constexpr int warpgroup_size = 4 * warp_size;
// The shuffle tells the compiler that all lanes agree, so that it uses the uniform registers.
__device__ inline int warpgroup() { return __shfl_sync(~0U, thread() / warpgroup_size, 0); }

// The block's shared memory. Swizzled tiles repeat every 1024 bytes, and have to start there.
__device__ inline char* tile_memory() {
  extern __shared__ __align__(1024) char swizzled_bytes[];
  return swizzled_bytes;
}

// Which of the two blocks of its cluster this is.
__device__ inline int rank_in_pair() { return static_cast<int>(blockIdx.x % 2); }

// A barrier for the threads of one warpgroup, which also tells whether any of them said yes.
__device__ inline bool any_in_warpgroup(bool vote) {
  int any = 0;  // NOLINT(misc-const-correctness): the instruction writes it
  asm volatile(
      "{ .reg .pred p; setp.ne.s32 p, %1, 0; barrier.red.or.pred p, %2, 128, p;"
      "  selp.s32 %0, 1, 0, p; }"
      : "=r"(any)
      : "r"(static_cast<int>(vote)), "r"(1 + warpgroup())
      : "memory");
  return any != 0;
}
__device__ inline void sync_warpgroup() {
  asm volatile("barrier.sync %0, 128;" ::"r"(1 + warpgroup()) : "memory");
}

// The warpgroup that only copies gives its registers to those that multiply.
template <int Registers>
__device__ void keep_only_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
__device__ void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

// The driver's description of a matrix, from which the copy engine cuts swizzled boxes.
struct alignas(64) TensorMap {
  char opaque[128];
};

// Whether a copy goes to this block alone, or to the same place in both of the pair.
enum class CopyTo : bool { block, pair };

// A stage of a pipeline while it is being filled.
struct Filling {
  SharedAddress start;
  SharedAddress barrier;

  template <CopyTo Where>
  __device__ void copy(int offset, const void* from, int bytes) const {
    if constexpr (Where == CopyTo::block) {
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
          " [%0], [%1], %2, [%3];" ::"r"(start + offset),
          "l"(from), "r"(bytes), "r"(barrier)
          : "memory");
    } else {
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
          " [%0], [%1], %2, [%3], %4;" ::"r"(start + offset),
          "l"(from), "r"(bytes), "r"(barrier), "h"(both_blocks)
          : "memory");
    }
  }

  // `along` counts along memory. What lies outside the matrix arrives as zeros.
  template <CopyTo Where>
  __device__ void copy_box(int offset, const TensorMap* from, int along, int across,
                           int member) const {
    if constexpr (Where == CopyTo::block) {
      asm volatile(
          "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
          " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(start + offset),
          "l"(from), "r"(along), "r"(across), "r"(member), "r"(barrier)
          : "memory");
    } else {
      asm volatile(
          "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
          ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(start + offset),
          "l"(from), "r"(along), "r"(across), "r"(member), "r"(barrier), "h"(both_blocks)
          : "memory");
    }
  }

  static constexpr unsigned short both_blocks = 0b11;
};

// A ring of stages in each block of a pair. A stage is full when all its bytes have come, and empty
// when every reading warpgroup of both blocks has released it. Each thread keeps its own place.
template <int Stages, int StageBytes, int Readers>
class Pipeline {
 public:
  // All the threads of both blocks construct it together. Each stage has 16 bytes of barriers.
  __device__ Pipeline(SharedAddress stages, SharedAddress barriers)
      : stages_(stages), barriers_(barriers) {
    if (thread() < 2 * Stages) {
      make_barrier(barriers + 8 * thread(), thread() < Stages ? 1 : 2 * Readers);
    }
    sync_cluster();
  }

  __device__ Filling fill_next(int bytes = StageBytes) {
    wait_for_phase(empty(stage_), phase_ ^ 1);
    expect_bytes(full(stage_), bytes);
    const SharedAddress barrier = full(stage_);
    return {start_of(advance()), barrier};
  }

  // Waits for the next stage, and gives its number.
  __device__ int read_next() {
    wait_for_phase(full(stage_), phase_);
    return advance();
  }
  [[nodiscard]] __device__ SharedAddress start_of(int stage) const {
    return stages_ + stage * StageBytes;
  }
  __device__ void release(int stage) const {
    if (const int block = thread() % warpgroup_size; block < 2) {
      asm volatile(
          "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
          "  mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(empty(stage)),
          "r"(block)
          : "memory");
    }
  }

 private:
  [[nodiscard]] __device__ SharedAddress full(int stage) const { return barriers_ + 8 * stage; }
  [[nodiscard]] __device__ SharedAddress empty(int stage) const { return full(Stages + stage); }

  __device__ int advance() {
    const int stage = stage_;
    stage_ = stage + 1 == Stages ? 0 : stage + 1;
    phase_ ^= stage_ == 0 ? 1 : 0;
    return stage;
  }

  SharedAddress stages_;
  SharedAddress barriers_;
  int stage_ = 0;
  int phase_ = 0;
};

}  // namespace lazuli::detail::device
