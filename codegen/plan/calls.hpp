// What a back end is asked to do, in BLAS's terms: column-major, with leading dimensions,
// increments and operation flags. Both back ends implement every call. No size is 0.
#pragma once

#include <lazuli/codegen/kernels/kernel.hpp>
#include <lazuli/codegen/plan/coefficient.hpp>
#include <lazuli/codegen/plan/place.hpp>

#include <optional>
#include <variant>
#include <vector>

namespace lazuli::detail {

enum class Op : std::uint8_t { none, transpose, adjoint };

struct BlasMatrix {
  Address address;
  Index ld;
  Op op = Op::none;
};

struct BlasVector {
  Address lowest;
  Index inc;

  // A negative increment walks down from the far end.
  [[nodiscard]] Index first_offset(Index size) const { return inc < 0 ? (1 - size) * inc : 0; }
};

struct Copy {
  Address from;
  Address to;
  Index bytes;
};

// C = alpha*op(A) + beta*op(B). A or B may be C, if its op is none. B is unread if beta is 0.
struct Geam {
  ElementType type;
  Index m;
  Index n;
  Coefficient alpha;
  BlasMatrix a;
  Coefficient beta;
  BlasMatrix b;
  BlasMatrix c;
};

// C = alpha*op(A)*op(B) + beta*C. Here and below, the old result is unread if beta is 0.
struct Gemm {
  ElementType type;         // the only call that takes 16-bit factors too; it computes in float
  ElementType result_type;  // the same, or float for those
  Index m;
  Index n;
  Index k;
  Coefficient alpha;
  BlasMatrix a;
  BlasMatrix b;
  Coefficient beta;
  BlasMatrix c;
};

// y = alpha*op(A)*x + beta*y, where A is stored m×n.
struct Gemv {
  ElementType type;
  Index m;
  Index n;
  Coefficient alpha;
  BlasMatrix a;
  BlasVector x;
  Coefficient beta;
  BlasVector y;
};

// result = op(x)*y, where op is a transpose or an adjoint.
struct Dot {
  ElementType type;
  Index n;
  Op op;
  BlasVector x;
  BlasVector y;
  Address result;
};

// y = alpha*A*x + beta*y, where A is symmetric and packed.
struct Spmv {
  ElementType type;
  Triangle triangle;
  Index n;
  Coefficient alpha;
  Address packed;
  BlasVector x;
  Coefficient beta;
  BlasVector y;
  std::optional<PackedKernel> kernel;  // else the vendor's routine
};

enum class Direction : std::uint8_t { forward, inverse };

// Complex, contiguous and unscaled; in place if the addresses agree.
struct Fft {
  ElementType type;
  Index n;
  Direction direction;
  Address from;
  Address to;
};

// An element program with its arrays, which all have one shape. Every input is read before any
// output is written, so an output may coincide with an input.
struct Stage {
  Program program;
  std::vector<Place> inputs;
  std::vector<Coefficient> numbers;
  std::vector<Place> outputs;
  std::vector<Value> results;  // one for each output
};

// Runs `body` on each element of `shape`. If it has accumulators, it then runs `finish` on each
// of their results, which form a column.
struct Pass {
  Shape shape;
  Stage body = {};
  Keep keep = Keep::nothing;
  std::vector<Accumulator> accumulators = {};
  Stage finish = {};
  // Chosen last, when no more passes will be merged into this one.
  PatchShape patch = {};
  Grid grid = {};

  [[nodiscard]] bool reduces() const { return !accumulators.empty(); }
  [[nodiscard]] Index result_count() const {
    if (keep == Keep::nothing) {
      return 1;
    }
    return keep == Keep::rows ? shape.rows : shape.cols;
  }
};

// Their joint state has to fit in a thread's registers and a block's shared memory.
inline constexpr std::size_t most_accumulators = 4;

using Call = std::variant<Copy, Geam, Gemm, Gemv, Dot, Spmv, Fft, Pass>;

}  // namespace lazuli::detail
