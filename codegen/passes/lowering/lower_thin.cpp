// Products with a tall matrix of a few columns, whose formula is computed as it is read.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/steps/loops.hpp>

#include <bit>

namespace lazuli::detail {
namespace {

Stage stage_of(const Source& factor, ElementType type) {
  LoopBuilder loop(factor.shape(), {Routine::gemm});
  // Under a view, so that the pass takes on no reduction.
  const Value element = loop.builder.convert(factor.cut_to(factor.shape()).emit(loop), type);
  Stage stage = loop.builder.stage();
  stage.results = {element};
  return stage;
}

}  // namespace

Source Lowering::source(const Multiplicand& factor) {
  if (!is_formula(factor)) {
    return Source(placed(factor));
  }
  return {factor.shape, computed_type(factor.type),
          [this, &factor](LoopBuilder& loop) { return emit(factor, loop); }};
}

bool Lowering::wants_thin(const Multiplication& product) const {
  return is_thin_product(product.type, product.shape(), product.a.shape.cols, plan_.planning);
}

bool Lowering::try_thin(const Multiplication& product, const ArrayRef& target,
                        const Addend& addend) {
  if (!wants_thin(product) || !is_blas_type(target.type)) {
    return false;
  }
  const Index m = product.shape().rows;
  const Index n = product.shape().cols;
  const Index depth = product.a.shape.cols;
  const ElementType type = target.type;
  const Source a = source(product.a);
  const Source b = source(product.b);
  ThinProduct call{type, m, n, depth, {}, {}, {}, target, product.alpha, {0}};
  if (!is_thin(depth)) {
    if (!product.halves) {
      call.factors.push_back(stage_of(a.transposed(), type));
    }
    call.factors.push_back(stage_of(b, type));
    call.symmetry = product.halves;
  } else {
    // WX = (X'W')'
    const Source x = m > n ? a : b.transposed();
    call.y = m > n ? target : target.transposed();
    // Along rows, cuBLAS is faster with an array.
    if (x.stored() != nullptr &&
        (x.stored()->layout() == row_major || call.y.layout() == row_major)) {
      return false;
    }
    const Source w = m > n ? b : a.transposed();
    call.w = w.placed(type, plan_);
    if (call.w->conjugated) {
      call.w = copy_to_temporary(*call.w, type, plan_);
    }
    call.p = depth;
    call.q = w.shape().cols;
    call.rows = x.shape().rows;
    call.factors.push_back(stage_of(x, type));
  }
  call.beta = addend ? addend() : Coefficient{0};
  plan_.add(
      {Routine::gemm, "one pass over a tall matrix, where cuBLAS leaves most of each tile idle"},
      call);
  return true;
}

}  // namespace lazuli::detail
