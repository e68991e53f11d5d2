// Blocks that run side by side and reach each other's shared memory, on Hopper.
#pragma once
#include <lazuli/codegen/skeletons/common/cooperation.cuh>

namespace lazuli::detail::device {

// An offset in shared memory, as Hopper's instructions take it.
using SharedAddress = unsigned;

__device__ inline SharedAddress address_of(const void* in_shared_memory) {
  return static_cast<SharedAddress>(__cvta_generic_to_shared(in_shared_memory));
}

// A barrier for all the threads of the cluster.
__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// A barrier in shared memory ends a phase when so many threads, and the bytes that they expect,
// have arrived. Other blocks can use it after the next barrier of the cluster.
__device__ inline void make_barrier(SharedAddress barrier, int arrivals) {
  asm volatile(
      "mbarrier.init.shared::cta.b64 [%0], %1; fence.mbarrier_init.release.cluster;" ::"r"(barrier),
      "r"(arrivals)
      : "memory");
}

// The thread also arrives.
__device__ inline void expect_bytes(SharedAddress barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

__device__ inline void wait_for_phase(SharedAddress barrier, int parity) {
  asm volatile(
      "{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;"
      "  @!p bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

// Where that block of the cluster has the same place.
__device__ inline SharedAddress in_block(int block, SharedAddress own) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(own) : "r"(block));
  return own;
}

// A store to another block, whose barrier counts the bytes.
template <class T>
__device__ void send_counted(const T& value, SharedAddress to, SharedAddress barrier) {
  unsigned words[sizeof(T) / sizeof(unsigned)];
  memcpy(words, &value, sizeof words);
  if constexpr (alignof(T) == 16 && sizeof(T) == 16) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32"
        " [%0], {%1, %2, %3, %4}, [%5];" ::"r"(to),
        "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), "r"(barrier)
        : "memory");
  } else if constexpr (alignof(T) == 8 && sizeof(T) == 8) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.b32"
        " [%0], {%1, %2}, [%3];" ::"r"(to),
        "r"(words[0]), "r"(words[1]), "r"(barrier)
        : "memory");
  } else {
#pragma unroll
    for (const unsigned word : words) {
      asm volatile(
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(
              to),
          "r"(word), "r"(barrier)
          : "memory");
      to += sizeof word;
    }
  }
}

// The blocks that share one piece of work. With only one, it needs no Hopper.
template <int Blocks>
struct Cluster {
  static constexpr int blocks = Blocks;

  __device__ static Index number() { return blockIdx.x / Blocks; }
  __device__ static int rank() { return static_cast<int>(blockIdx.x % Blocks); }

  __device__ static void wait() {
    if constexpr (Blocks > 1) {
      sync_cluster();
    } else {
      __syncthreads();
    }
  }

  // A warp calls it, after every block has reached a barrier. All see the value after the next.
  template <class T>
  __device__ static void write_to_all(T& place, T value) {
    T* to = &place;
    if constexpr (Blocks > 1) {
      asm("mapa.u64 %0, %0, %1;" : "+l"(to) : "r"(lane() % Blocks));
    }
    if (lane() < Blocks) {
      *to = value;
    }
  }

  // It is a barrier too.
  __device__ static bool any(bool own) {
    bool is_found = __syncthreads_or(own ? 1 : 0) != 0;
    if constexpr (Blocks > 1) {
      __shared__ bool of_block[Blocks];
      wait();
      if (warp() == 0) {
        write_to_all(of_block[rank()], is_found);
      }
      wait();
      for (const bool in_one : of_block) {
        is_found |= in_one;
      }
    }
    return is_found;
  }
};

// Rounds in which the blocks of a cluster send each other a few words. A barrier of the cluster
// would also wait for their stores to global memory, and empty their caches. Two rounds may
// overlap.
class Exchange {
 public:
  __device__ static void start() {
    if (thread() < 2) {
      make_barrier(barrier_of(thread()), 1);
    }
    __syncwarp();
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  }

  // All threads call it. So many bytes will come to each block.
  __device__ Exchange(int round, int bytes) : round_(round) {
    if (round == 0) {
      asm volatile("barrier.cluster.wait;" ::: "memory");
    }
    if (thread() == 0) {
      expect_bytes(barrier_of(round), bytes);
    }
  }

  // To the same place in that block.
  template <class T>
  __device__ void send(const T& value, const T& place, int block) const {
    send_counted(value, in_block(block, address_of(&place)), in_block(block, barrier_of(round_)));
  }

  __device__ void wait() const { wait_for_phase(barrier_of(round_), round_ / 2 % 2); }

 private:
  __device__ static SharedAddress barrier_of(int round) {
    __shared__ unsigned long long barriers[2];
    return address_of(barriers + round % 2);
  }

  int round_;
};

}  // namespace lazuli::detail::device
