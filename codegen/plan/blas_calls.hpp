// The calls that BLAS names, in its terms: column-major, with leading dimensions, increments and
// operation flags.
#pragma once

#include <lazuli/codegen/kernels/kernel.hpp>
#include <lazuli/codegen/plan/coefficient.hpp>
#include <lazuli/codegen/plan/place.hpp>

#include <lazuli/core/settings.hpp>
#include <optional>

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

struct BlasTriangle {
  BlasMatrix matrix;
  Triangular form;  // as it is stored, before the matrix's op
};

enum class Side : std::uint8_t { left, right };

constexpr Side opposite(Side side) { return side == Side::left ? Side::right : Side::left; }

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

constexpr bool rounds_to_tf32(Precision precision, ElementType type) {
  return precision == Precision::tf32 && real_type(type) == ElementType::float32;
}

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
  Precision precision = Precision::full;

  [[nodiscard]] bool is_rounded() const { return rounds_to_tf32(precision, type); }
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

enum class Update : std::uint8_t {
  rank_k,   // A*A'
  product,  // A*B', which is known to be symmetric
  rank_2k,  // A*B' + B*A'
};

// C = alpha*update + beta*C in one triangle, where op(A) and op(B) are n×k.
struct Syrk {
  ElementType type;
  Symmetry symmetry;
  Update update;
  Index n;
  Index k;
  Coefficient alpha;
  BlasMatrix a;
  BlasMatrix b;
  Coefficient beta;
  BlasMatrix c;
  std::optional<Triangle> only;  // else it computes the lower one, with a beta of 0, and mirrors it

  [[nodiscard]] Triangle triangle() const { return only.value_or(lower); }
};

// C = alpha*op(A)*B or alpha*B*op(A), where C is m×n. With a symmetry it is symm or hemm.
struct Trmm {
  ElementType type;
  std::optional<Symmetry> symmetry;
  Side side;
  Index m;
  Index n;
  Coefficient alpha;
  BlasTriangle a;
  BlasMatrix b;
  BlasMatrix c;
};

// B = inv(op(A))*B or B*inv(op(A)), where B is m×n.
struct Trsm {
  ElementType type;
  Side side;
  Index m;
  Index n;
  BlasTriangle a;
  BlasMatrix b;
};

}  // namespace lazuli::detail
