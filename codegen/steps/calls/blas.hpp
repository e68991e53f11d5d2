// The calls that BLAS names, in its terms: column-major, with leading dimensions, increments and
// operation flags.
#pragma once

#include <lazuli/codegen/front/flops.hpp>
#include <lazuli/codegen/steps/calls/call.hpp>
#include <lazuli/core/settings.hpp>

#include <optional>

namespace lazuli::detail {

enum class Op : std::uint8_t { none, transpose, adjoint };

struct BlasMatrix {
  Address address;
  Index ld;
  Op op = Op::none;
  ArrayRef array = {};  // what these arguments stand for, after the op
};

struct BlasVector {
  Address lowest;
  Index inc;
  ArrayRef array;

  // A negative increment walks down from the far end.
  [[nodiscard]] Index first_offset(Index size) const { return inc < 0 ? (1 - size) * inc : 0; }
};

struct BlasTriangle {
  BlasMatrix matrix;
  Triangular form;  // as it is stored, before the matrix's op
};

// C = alpha*op(A) + beta*op(B). A or B may be C, if its op is none. B is unread if beta is 0.
struct Geam {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  ElementType type;
  Index m;
  Index n;
  Coefficient alpha;
  BlasMatrix a;
  Coefficient beta;
  BlasMatrix b;
  BlasMatrix c;

  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] std::string provider(Target target) const {
    return target == Target::cuda ? blas_name(target, type, "geam") : "Eigen";
  }
};

constexpr bool rounds_to_tf32(Precision precision, ElementType type) {
  return precision == Precision::tf32 && real_type(type) == ElementType::float32;
}

// C = alpha*op(A)*op(B) + beta*C. Here and below, the old result is unread if beta is 0.
struct Gemm {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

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
  [[nodiscard]] Accesses accesses() const {
    return {{c.array}, {a.array, b.array}, !beta.is_zero()};
  }
  [[nodiscard]] Index flops() const { return multiply_adds(type, m * n * k); }
  [[nodiscard]] std::string provider(Target target) const;
};

// y = alpha*op(A)*x + beta*y, where A is stored m×n.
struct Gemv {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  ElementType type;
  Index m;
  Index n;
  Coefficient alpha;
  BlasMatrix a;
  BlasVector x;
  Coefficient beta;
  BlasVector y;

  [[nodiscard]] Accesses accesses() const {
    return {{y.array}, {a.array, x.array}, !beta.is_zero()};
  }
  [[nodiscard]] Index flops() const { return multiply_adds(type, m * n); }
  [[nodiscard]] std::string provider(Target target) const {
    return target == Target::cuda ? blas_name(target, type, "gemv") : "Eigen";
  }
};

// result = op(x)*y, where op is a transpose or an adjoint.
struct Dot {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  ElementType type;
  Index n;
  Op op;
  BlasVector x;
  BlasVector y;
  ArrayRef result;

  [[nodiscard]] Accesses accesses() const { return {{result}, {x.array, y.array}}; }
  [[nodiscard]] Index flops() const { return multiply_adds(type, n); }
  [[nodiscard]] std::string provider(Target target) const {
    return target == Target::cuda ? blas_name(target, type, "dot") : "Eigen";
  }
};

enum class Update : std::uint8_t {
  rank_k,   // A*A'
  product,  // A*B', which is known to be symmetric
  rank_2k,  // A*B' + B*A'
};

// C = alpha*update + beta*C in one triangle, where op(A) and op(B) are n×k.
struct Syrk {
  static constexpr OnGpu on_gpu = OnGpu::both;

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
  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] std::string provider(Target target) const;
};

// C = alpha*op(A)*B or alpha*B*op(A), where C is m×n. With a symmetry it is symm or hemm.
struct Trmm {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  ElementType type;
  std::optional<Symmetry> symmetry;
  Side side;
  Index m;
  Index n;
  Coefficient alpha;
  BlasTriangle a;
  BlasMatrix b;
  BlasMatrix c;

  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] std::string provider(Target target) const;
};

// B = inv(op(A))*B or B*inv(op(A)), where B is m×n.
struct Trsm {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  ElementType type;
  Side side;
  Index m;
  Index n;
  BlasTriangle a;
  BlasMatrix b;

  [[nodiscard]] Accesses accesses() const { return {{b.array}, {a.matrix.array}, true}; }
  [[nodiscard]] Index flops() const {
    return multiply_adds(type, m * n * (side == Side::left ? m : n)) / 2;
  }
  [[nodiscard]] std::string provider(Target target) const;
};

}  // namespace lazuli::detail
