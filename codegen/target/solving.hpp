// The measured thresholds of solves and decompositions, and the sizes of their kernels.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// What a kernel's own arrays take.
inline constexpr Index fixed_shared_bytes = 8 << 10;

// The shared memory of a block that factorises a matrix of up to that order, a multiple of 32.
Index bytes_on_chip(ElementType type, Index order);
// One matrix wants the most warps. Many want fewer, which spend less of their time at barriers, as
// long as the registers last.
inline Index columns_of_a_warp(ElementType type, Index order, Index count, const Machine& machine) {
  return count > machine.multiprocessors && order * size_of(type) <= 512 ? 16 : 8;
}
// A warp's LU is unrolled, and past this its code no longer fits the instruction cache.
constexpr bool is_too_long_for_a_warp(ElementType type, Index order) {
  return size_of(type) == 16 && order > 29;
}
// Whether a block factorises it by LU or Cholesky's method.
bool fits_on_chip(ElementType type, Index order, const Planning& planning);
// Whether the kernel that factorises such a matrix should solve for these right sides too.
bool has_few_right_sides(ElementType type, Shape sides);

// Whether our own QR takes the matrix, with so many more columns beside it.
bool is_tall(ElementType type, Shape shape, Index sides, const Planning& planning);
// The same for an SVD.
bool suits_tall_svd(ElementType type, Shape shape, const Planning& planning);
// Whether it is worth trying Cholesky's QR first.
bool suits_gram(Shape shape, const Planning& planning);
// Whether the tree is so slow that a sketch has to come between the two.
constexpr bool suits_sketch(ElementType type, Shape shape) {
  return is_double_precision(type) && shape.cols > (is_complex(type) ? 48 : 96) &&
         shape.rows >= 64 * shape.cols;
}
void tune(TallQr& call, const Machine& machine);

// Cholesky's method and substitution are cut in halves, so that most of their work is products on
// the tensor cores. The first pays from one order on, and goes down to another.
inline constexpr Index least_order_for_halves = 8192;
inline constexpr Index largest_plain_cholesky = 4096;
// Whether it pays for a substitution with these right sides.
bool suits_halves(const ArrayRef& sides, const Planning& planning);

// Whether they are so many that the smallest parts give each to a thread of its own.
bool suits_a_thread_for_each(const ArrayRef& sides);
// Whether our substitution by slabs beats cuBLAS's for a dense triangle and these right sides.
bool suits_slabs(Shape sides, const Planning& planning);

// LAPACK's band routines do fewer operations than its dense ones, but each far more slowly.
constexpr bool is_worth_factorising_as_a_band(Index order, Index below, Index above) {
  return 2 * below + 1 + above <= order / 4;
}

// A smaller band is solved on chip, or by plain substitution.
inline constexpr Index least_order_for_partitions = 65;

// In a longer one, errors can gather where only the trial solve of the partitions sees them.
inline constexpr Index largest_band_made_dense = 16384;

// It chooses the call's sizes and blocks.
void tune(SolveByPartitions& call, const Machine& machine);
Index shared_bytes_of(const SolveByPartitions& call, const Machine& machine);
Index resident_blocks_of(const SolveByPartitions& call, const Machine& machine);
// Whether that call is faster than a dense solve, or the only way.
bool beats_dense_solve(const SolveByPartitions& call, const Planning& planning);
// The same, where the dense factors are there already.
bool beats_dense_substitution(const SolveByPartitions& call, const Planning& planning);

}  // namespace lazuli::detail
