// Multiplies tiles of pieces as they arrive in shared memory.
#pragma once
#include <lazuli/codegen/skeletons/streamed/line_pieces.cuh>

namespace lazuli::detail::device::streamed {

inline constexpr int instructions_in_a_step = step_terms / instruction_terms;

// Calls start(p, q, k) for the products of pieces that count, on the k-th 16 terms of a step. The
// smallest go first, because the tensor cores round a running sum towards zero.
template <int Pieces, class Start>
__device__ void for_each_piece_product(const Start& start) {
#pragma unroll
  for (int order = Pieces - 1; order >= 0; --order) {
#pragma unroll
    for (int k = 0; k < instructions_in_a_step; ++k) {
#pragma unroll
      for (int p = 0; p <= order; ++p) {
        start(p, order - p, k);
      }
    }
  }
}

template <Form F>
using Ring = Pipeline<F.stages(), F.stage_bytes(), block_rows / warpgroup_lines>;

// Left to themselves, the two warpgroups multiply at the same time, and then both compute the
// formula while the tensor cores are idle. A turn ends with starting the product of a tile, and has
// the second product of the tile before.
template <Form F>
struct Turns {
  __device__ static void start() {
    if (warpgroup() == 1) {
      pass();
    }
  }
  __device__ static void wait() {
    if constexpr (F.sharing == Sharing::in_turns) {
      asm volatile("barrier.sync %0, 256;" ::"r"(3 + warpgroup()) : "memory");
    }
  }
  __device__ static void pass() {
    if constexpr (F.sharing == Sharing::in_turns) {
      asm volatile("barrier.arrive %0, 256;" ::"r"(4 - warpgroup()) : "memory");
    }
  }
};

enum class Turn : bool { goes_on, ends };

// Calls start(step, tile) on each of so many steps as they arrive, and waits for its products.
template <Form F, int Steps, int Lines, Turn After, class Start>
__device__ void multiply_steps(Ring<F>& ring, const Start& start) {
  static_assert(F.stages() >= fewest_stages);
  int busy = 0;
#pragma unroll
  for (int first = 0; first < Steps; first += F.steps_in_a_stage()) {
    const int stage = ring.read_next();
    open_products();
#pragma unroll
    for (int step = 0; step < F.steps_in_a_stage(); ++step) {
      start(first + step, PieceTile(ring.start_of(stage)).after(step * F.step_bytes(Lines)));
    }
    close_products();
    if (After == Turn::ends && first + F.steps_in_a_stage() == Steps) {
      Turns<F>::pass();
    }
    if (first > 0) {
      wait_for_products<1>();
      ring.release(busy);
    }
    busy = stage;
  }
  wait_for_products<0>();
  ring.release(busy);
}

}  // namespace lazuli::detail::device::streamed
