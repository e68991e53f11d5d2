#include <lazuli/codegen/routines/solver/factorise.hpp>
#include <lazuli/codegen/routines/solver/guards.hpp>
#include <lazuli/codegen/routines/solver/halves.hpp>
#include <lazuli/codegen/routines/solver/multiply.hpp>
#include <lazuli/codegen/routines/structured/product.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/solving.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

ArrayRef top_rows(const ArrayRef& ref, Index rows) { return ref.part({{rows, ref.shape().cols}}); }

void solve_flipped(const ArrayRef& a, Triangular form, Flip flip, const ArrayRef& b,
                   PlanData& plan) {
  form.triangle = flip.transposed ? opposite(form.triangle) : form.triangle;
  solve_triangular(a.flipped(flip), form, b, plan);
}

// The flip is taken out of the array, so that its storage is upright.
StructuredRef stored_triangle(const ArrayRef& a, Triangular form) {
  const Flip flip{a.layout() == row_major, a.conjugated};
  form.triangle = flip.transposed ? opposite(form.triangle) : form.triangle;
  const Index width = a.shape().rows - 1;
  return {{StorageScheme::dense, MatrixKind::triangular},
          {a.shape(), form, form.triangle == lower ? width : 0, form.triangle == upper ? width : 0},
          a.flipped(flip),
          flip};
}

// With a triangular matrix, or with Cholesky's factor.
void substitute(const Factors& factors, Flip flip, const ArrayRef& b, PlanData& plan) {
  if (factors.compact && (factors.compact->kind.is_mostly_zeros() ||
                          b.shape().cols <= most_columns_for_a_triangle(b.type))) {
    plan_substitution(factors.compact->flipped(flip), b, plan);
  } else {
    solve_flipped(factors.left, factors.form, flip, b, plan);
  }
}

// The factors of conj(A) are the conjugates of those of A, and real ones serve as complex ones.
Factors converted(Factors factors, Flip conjugation, ElementType type, PlanData& plan) {
  ArrayRef& elements = factors.compact ? factors.compact->storage : factors.left;
  for (ArrayRef* piece : {&elements, &factors.vector.value()}) {
    *piece = piece->flipped(conjugation);
    if (!is_integer(piece->type) && (piece->type != type || piece->conjugated)) {
      const Flip upright{.transposed = factors.compact && piece->layout() == row_major};
      *piece = copy_to_temporary(piece->flipped(upright), type, plan).flipped(upright);
    }
  }
  return factors;
}

void permute(const ArrayRef& swaps, Op op, const ArrayRef& from, const ArrayRef& to,
             PlanData& plan) {
  const ArrayRef order = plan.temporary(ElementType::index, {to.shape().rows, 1});
  plan.add({Routine::solve}, ComposeSwaps{{}, op, swaps, order});
  LoopBuilder loop(to.shape());
  const Position position{loop.load(order), loop.load(ArrayRef::counter(to.shape(), 0, 0, 1))};
  loop.close(loop.builder.gather(from, position), to, plan);
}

// The steps of getrs, with our own substitutions. P*A = L*U, and A' = U'*L'*P.
void substitute_by_slabs(const Factors& lu, Op op, const ArrayRef& b, PlanData& plan) {
  const ArrayRef work = plan.temporary(b.type, b.shape());
  if (op == Op::none) {
    permute(lu.vector.value(), op, b, work, plan);
    solve_triangular(lu.left, {lower, unit_diag}, work, plan);
    solve_triangular(lu.left, {upper}, work, plan);
    return copy(work, b, plan);
  }
  const Flip flip{true, op == Op::adjoint};
  copy(b, work, plan);
  solve_flipped(lu.left, {upper}, flip, work, plan);
  solve_flipped(lu.left, {lower, unit_diag}, flip, work, plan);
  permute(lu.vector.value(), op, work, b, plan);
}

void exchange_and_substitute(const Factors& lu, Op op, const ArrayRef& b, PlanData& plan) {
  const ArrayRef& swaps = lu.vector.value();
  const BlasMatrix right = as_blas_output(b).value();
  if (lu.compact) {
    const BandShape& form = lu.compact->form;
    const BandFactors factors{Method::lu, form.below, form.above - form.below, lu.compact->storage};
    plan.add({Routine::solve}, SolveBand{factors, op, swaps, right});
  } else if (suits_slabs(b.shape(), plan.planning)) {
    substitute_by_slabs(lu, op, b, plan);
  } else {
    BlasMatrix a = as_blas_output(lu.left).value();
    a.op = op;
    plan.add({Routine::solve},
             Getrs{b.type, b.shape().rows, b.shape().cols, a, swaps, right, plan.workspace()});
  }
}

// A = S*F for the scales S and the factorised F, so inv(A) = inv(F)*inv(S).
void solve_by_lu(const Inverse& inverse, const ArrayRef& b, PlanData& plan) {
  const auto [transposed, conjugated] = inverse.flip;
  const Factors lu =
      converted(inverse.factors, {.conjugated = conjugated && !transposed}, b.type, plan);
  const Op of_transpose = conjugated && is_complex(b.type) ? Op::adjoint : Op::transpose;
  const ArrayRef scales = lu.row_scales.value().part({{b.shape().rows, 1}});
  if (!transposed) {
    rescale(Function::divide, b, scales, plan);
  }
  exchange_and_substitute(lu, transposed ? of_transpose : Op::none, b, plan);
  if (transposed) {
    rescale(Function::divide, b, scales, plan);
  }
}

// The pseudo-inverse is inv(R)*Q', and its adjoint Q*inv(R').
ArrayRef solve_by_qr(const Inverse& inverse, const ArrayRef& work, PlanData& plan) {
  const auto [transposed, conjugated] = inverse.flip;
  const Factors qr =
      converted(inverse.factors, {.conjugated = conjugated != transposed}, work.type, plan);
  const Index n = qr.left.shape().cols;
  ArrayRef top = top_rows(work, n);
  if (!transposed) {
    reflect(qr, Op::adjoint, work, plan);
    solve_triangular(top_rows(qr.left, n), {upper}, top, plan);
    return top;
  }
  solve_flipped(top_rows(qr.left, n), {upper}, adjoining, top, plan);
  if (const Shape rest{work.shape().rows - n, work.shape().cols}; !rest.empty()) {
    fill(work.part({rest, n}), 0, plan);
  }
  reflect(qr, Op::none, work, plan);
  return work;
}

ArrayRef solve_by_explicit_qr(const Inverse& inverse, const ArrayRef& work, PlanData& plan) {
  const Flip flip{inverse.flip.transposed,
                  inverse.flip.conjugated && is_complex(inverse.factors.left.type)};
  const ArrayRef& r = inverse.factors.right.value();
  const ArrayRef q_adjoint = inverse.factors.left.flipped(adjoining).flipped(flip);
  const ArrayRef top = top_rows(work, r.shape().rows);
  ArrayRef x = plan.temporary(work.type, {q_adjoint.shape().rows, work.shape().cols});
  if (flip.transposed) {
    solve_flipped(r, {upper}, flip, top, plan);
    multiply(q_adjoint, top, x, plan);
  } else {
    multiply(q_adjoint, work, x, plan);
    solve_flipped(r, {upper}, flip, x, plan);
  }
  return x;
}

}  // namespace

bool Inverse::can_work_in(const ArrayRef& work) const {
  const auto upright = as_blas_output(work);
  if (factors.method > Method::cholesky) {
    return upright && fits_solver({upright->ld, work.shape().cols});
  }
  // cuBLAS solves for one row six times slower than for one column.
  return upright || (work.shape().cols > 1 && as_blas_output(work.transposed()));
}

ArrayRef solve_in_place(const Inverse& inverse, const ArrayRef& work, PlanData& plan) {
  const Factors& factors = inverse.factors;
  switch (factors.method) {
    case Method::qr:
      return factors.right ? solve_by_explicit_qr(inverse, work, plan)
                           : solve_by_qr(inverse, work, plan);
    case Method::lu:
      solve_by_lu(inverse, work, plan);
      break;
    case Method::cholesky: {
      const Flip flip = inverse.flip.on_hermitian();
      substitute(factors, flip, work, plan);
      substitute(factors, flip * adjoining, work, plan);
      break;
    }
    case Method::diagonal:
    case Method::triangular:
      substitute(factors, inverse.flip, work, plan);
      break;
    case Method::eigh:
    case Method::eigvalsh:
    case Method::svd:
    case Method::svdvals:
    case Method::eig:
      throw Error("[plan] internal error: a spectrum has no solve");
  }
  return work;
}

void solve_triangular(ArrayRef a, Triangular form, ArrayRef b, PlanData& plan) {
  if (substitute_by_halves(a, form, b, plan)) {
    return;
  }
  if (a.is_plain() && a.type == b.type && !b.conjugated && suits_slabs(b.shape(), plan.planning)) {
    return plan_substitution(stored_triangle(a, form), b, plan);
  }
  const Side side = as_blas_output(b) ? Side::left : Side::right;
  if (side == Side::right) {
    a = a.transposed();
    b = b.transposed();
    form.triangle = opposite(form.triangle);
  }
  if (a.type != b.type || !as_blas_input(a)) {
    a = copy_to_temporary(a, b.type, plan);
  }
  const BlasTriangle triangle = as_blas_triangle(a, form);
  plan.add({Routine::solve},
           Trsm{b.type, side, b.shape().rows, b.shape().cols, triangle, as_blas_output(b).value()});
}

void reflect(const Factors& qr, Op op, const ArrayRef& work, PlanData& plan) {
  check_solver_size(Routine::qr, work.shape());
  const ArrayRef& scales = qr.vector.value();
  BlasMatrix reflectors = as_blas_output(qr.left).value();
  reflectors.op = op == Op::adjoint && !is_complex(work.type) ? Op::transpose : op;
  plan.add({Routine::solve},
           Ormqr{work.type, work.shape().rows, work.shape().cols, scales.shape().rows, reflectors,
                 scales, as_blas_output(work).value(), plan.workspace()});
}

}  // namespace lazuli::detail
