// The vendor's routine is the default, and gemm the default among them. These are the exceptions.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

struct Work {
  ElementType type;
  Shape shape;                // of the column-major result; for gemv, of the matrix
  bool turns = false;         // a gemv sums along its matrix's grain
  bool is_aligned = true;     // every column of every array starts on 16 bytes
  bool saves_a_pass = false;  // our kernel would also do the elementwise work that follows
  bool is_even = false;       // no row of a sparse matrix holds up the others
};

// Why our kernel should do this work, if it should.
std::optional<std::string_view> reason_for_own_kernel(Routine routine, const Work& work,
                                                      Kernels kernels);

// What becomes of the old contents of a product's target.
enum class Old : std::uint8_t { dropped, added };

struct StructuredWork {
  ElementType type;
  Index order;  // of the symmetric result, or of the wrapped factor
  Index other;  // the product's third size
  Old old = Old::dropped;
};

// For syrk and syr2k.
bool beats_gemm(Routine routine, const StructuredWork& work);

// For a triangle times many columns: whether trmm or symm is faster than device/panels.cuh, and
// whether unpacking for gemm is.
bool beats_panels(const StructuredWork& work);
bool is_faster_unpacked(Wrapping wrapping, const StructuredWork& work);

// Up to how many columns memory bounds the work with a triangle, and not arithmetic.
Index most_columns_for_a_triangle(ElementType type);

}  // namespace lazuli::detail
