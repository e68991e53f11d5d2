// Products of tiles in shared memory, on Hopper's tensor cores. A warpgroup multiplies 64 lines of
// one tile by N lines of another, 16 terms at a time, and keeps the sums in its registers.
#pragma once
#include <lazuli/codegen/element/half.cuh>
#include <lazuli/codegen/skeletons/hopper/pipeline.cuh>

namespace lazuli::detail::device {

inline constexpr int warpgroup_lines = 64;
inline constexpr int instruction_terms = 16;

// How a tile of 16-bit elements lies in shared memory. Each row is swizzled in units of 16 bytes.
enum class TileRows : unsigned char {
  of_32_terms,
  of_64_terms,
  of_64_lines,  // in boxes of 64 terms
};

template <TileRows Rows>
class SharedTile {
 public:
  static constexpr int is_transposed = Rows == TileRows::of_64_lines ? 1 : 0;
  static constexpr int row_bytes = Rows == TileRows::of_32_terms ? 64 : 128;

  __device__ explicit SharedTile(SharedAddress start) : start_((start & 0x3ffff) / 16) {}

  [[nodiscard]] __device__ SharedTile after(int bytes) const {
    SharedTile later = *this;
    later.start_ += bytes / 16;
    return later;
  }

  // Where the unit with these 8 terms of a line is, in a tile whose rows are lines.
  __device__ static int offset_of(int line, int unit) {
    return line * row_bytes + 16 * (unit ^ (line * row_bytes / 128 % (row_bytes / 16)));
  }

  // The tensor cores' description of the k-th 16 terms. It counts in units of 16 bytes.
  [[nodiscard]] __device__ unsigned long long descriptor(int k) const {
    constexpr unsigned box_stride = is_transposed != 0 ? 64 * row_bytes / 16 : 1;
    constexpr unsigned long long eight_rows = 8 * row_bytes / 16;
    constexpr unsigned long long swizzle = row_bytes == 128 ? 1 : 2;
    const unsigned first =
        after(k * instruction_terms * (is_transposed != 0 ? row_bytes : 2)).start_;
    return swizzle << 62 | eight_rows << 32 | (first + (box_stride << 16));
  }

 private:
  unsigned start_;
};

// A thread's share of 64 × N sums. Each warp has 16 of the 64 lines. Of those, a lane has two that
// are 8 apart, and of each 8 of the N lines it has two neighbours:
//
//              line n:  0 1   2 3   4 5   6 7   8 9  ...
//   line m = 0    lane:  0     1     2     3     0        elements 0 1, then 4 5
//            1           4     5     6     7     4
//            8           0     1     2     3     0        elements 2 3, then 6 7
template <int N>
struct Fragment {
  static constexpr int size = N / 2;

  float at[size] = {};

  __device__ static int m_of(int e) { return warp() % 4 * 16 + lane() / 4 + e / 2 % 2 * 8; }
  __device__ static int n_of(int e) { return e / 4 * 8 + lane() % 4 * 2 + e % 2; }

  // After a wait for the products, this keeps the compiler from reading the sums any earlier.
  __device__ void settle() {
#pragma unroll
    for (float& sum : at) {
      asm volatile("" : "+f"(sum)::"memory");
    }
  }
};

// A thread's share of 64 × 16 terms, in pairs. They lie as 8 neighbouring sums of a Fragment do.
struct HeldTerms {
  unsigned pairs[4];

  // This keeps the compiler from computing them after a group of products has been opened.
  __device__ void settle() {
#pragma unroll
    for (unsigned& pair : pairs) {  // NOLINT(misc-const-correctness): it is an output
      asm volatile("" : "+r"(pair)::"memory");
    }
  }
};

// The instruction names each of its registers.
// clang-format off
#define LAZULI_32_NAMES \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, " \
  "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define LAZULI_64_NAMES LAZULI_32_NAMES ", " \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, " \
  "%50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define LAZULI_128_NAMES LAZULI_64_NAMES ", " \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, " \
  "%82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, " \
  "%100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, " \
  "%115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define LAZULI_4_SUMS(e) "+f"(d[e]), "+f"(d[(e) + 1]), "+f"(d[(e) + 2]), "+f"(d[(e) + 3])
#define LAZULI_16_SUMS(e) \
  LAZULI_4_SUMS(e), LAZULI_4_SUMS((e) + 4), LAZULI_4_SUMS((e) + 8), LAZULI_4_SUMS((e) + 12)
#define LAZULI_32_SUMS(e) LAZULI_16_SUMS(e), LAZULI_16_SUMS((e) + 16)
#define LAZULI_64_SUMS(e) LAZULI_32_SUMS(e), LAZULI_32_SUMS((e) + 32)
#define LAZULI_128_SUMS(e) LAZULI_64_SUMS(e), LAZULI_64_SUMS((e) + 64)
#define LAZULI_WGMMA(type, n, sums, adds_name, tiles, transposes)                              \
  asm volatile("{ .reg .pred p; setp.ne.s32 p, " adds_name ", 0;"                              \
               "  wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type               \
               "  {" LAZULI_##sums##_NAMES "}, " tiles ", p, 1, 1, " transposes "; }"          \
               : LAZULI_##sums##_SUMS(0)                                                       \
               : "r"(static_cast<int>(adds)), "l"(m.descriptor(k)), "l"(n_tile.descriptor(k)), \
                 "n"(SharedTile<M>::is_transposed), "n"(SharedTile<Other>::is_transposed))
#define LAZULI_WGMMA_OF_ANY_WIDTH(type)                         \
  if constexpr (N == 64) {                                      \
    LAZULI_WGMMA(type, 64, 32, "%32", "%33, %34", "%35, %36");  \
  } else if constexpr (N == 128) {                              \
    LAZULI_WGMMA(type, 128, 64, "%64", "%65, %66", "%67, %68"); \
  } else {                                                      \
    static_assert(N == 256);                                    \
    LAZULI_WGMMA(type, 256, 128, "%128", "%129, %130", "%131, %132"); \
  }
#define LAZULI_WGMMA_OF_HELD(type, n, sums, adds_name, factors)                              \
  asm volatile("{ .reg .pred p; setp.ne.s32 p, " adds_name ", 0;"                            \
               "  wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type             \
               "  {" LAZULI_##sums##_NAMES "}, " factors ", p, 1, 1, 0; }"                   \
               : LAZULI_##sums##_SUMS(0)                                                     \
               : "r"(static_cast<int>(adds)), "r"(m.pairs[0]), "r"(m.pairs[1]),              \
                 "r"(m.pairs[2]), "r"(m.pairs[3]), "l"(n_tile.descriptor(k)))
#define LAZULI_WGMMA_OF_HELD_AND_ANY_WIDTH(type)                             \
  if constexpr (N == 64) {                                                   \
    LAZULI_WGMMA_OF_HELD(type, 64, 32, "%32", "{%33, %34, %35, %36}, %37");  \
  } else {                                                                   \
    static_assert(N == 128);                                                 \
    LAZULI_WGMMA_OF_HELD(type, 128, 64, "%64", "{%65, %66, %67, %68}, %69"); \
  }
// clang-format on

// Starts the product of the k-th 16 terms of two tiles. It replaces the sums unless it `adds`.
template <class T, int N, TileRows M, TileRows Other>
__device__ void start_product(Fragment<N>& sums, SharedTile<M> m, SharedTile<Other> n_tile, int k,
                              bool adds) {
  auto& d = sums.at;
  if constexpr (is_same<T, BFloat16>) {
    LAZULI_WGMMA_OF_ANY_WIDTH("bf16")
  } else {
    LAZULI_WGMMA_OF_ANY_WIDTH("f16")
  }
}

// The same, where the terms of the 64 lines are in registers.
template <class T, int N>
__device__ void start_product(Fragment<N>& sums, const HeldTerms& m,
                              SharedTile<TileRows::of_32_terms> n_tile, int k, bool adds) {
  auto& d = sums.at;
  if constexpr (is_same<T, BFloat16>) {
    LAZULI_WGMMA_OF_HELD_AND_ANY_WIDTH("bf16")
  } else {
    LAZULI_WGMMA_OF_HELD_AND_ANY_WIDTH("f16")
  }
}

// A group of products is started between these two.
__device__ inline void open_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void close_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <int GroupsLeft>
__device__ void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(GroupsLeft) : "memory");
}

// A thread that has written a tile itself calls this before the barrier.
__device__ inline void show_to_tensor_cores() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

}  // namespace lazuli::detail::device
