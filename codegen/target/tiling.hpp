// Whether a product goes to our kernels for the tensor cores, and to which of them.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

struct ProductWork {
  ElementType type;
  ProductSize size;
  bool has_half_the_results = false;  // because it is symmetric, or only a triangle is written
  bool has_triangular_factor = false;
  bool has_one_factor = false;      // on both sides
  Index alignment = widest_access;  // in bytes, of every line of both factors
  Index bytes_saved = 0;  // by the formulas that our kernels take in and the vendor's do not
};

// With the sums of its slices, no product's workspace is then over 1 GiB.
inline constexpr Index most_piece_bytes = Index{896} << 20;

Tiling fastest_tiling(const ProductWork& work, const Planning& planning);

// Whether that is faster than the most that cuBLAS can be expected to do.
bool tiling_beats_vendor(const ProductWork& work, const Planning& planning);

}  // namespace lazuli::detail
