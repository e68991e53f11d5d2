#pragma once

#include <cstdint>
#include <iosfwd>

namespace lazuli {

// An operation of a schedule or a plan, whoever provides it.
enum class Routine : std::uint8_t {
  copy,    // an array as it is
  geam,    // alpha*op(A) + beta*op(B)
  gemm,    // alpha*op(A)*op(B) + beta*C
  gemv,    // the same, where the result is a vector
  ger,     // the same, for a column times a row
  spmv,    // the same, for a packed symmetric matrix and a vector
  reduce,  // reductions, or a row times a column, with the elementwise work on both sides
  chain,   // three or more factors; the plan orders them by their shapes
  fft,
  fused,   // any other elementwise tree
  pack,    // a matrix to a packed triangle
  unpack,  // and back
  stack,   // its pieces' routines write straight into the whole, so it is never a step
};

std::ostream& operator<<(std::ostream& out, Routine routine);

namespace detail {

const char* name_of(Routine routine);

}  // namespace detail
}  // namespace lazuli
