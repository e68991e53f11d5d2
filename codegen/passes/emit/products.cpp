// Emits a `product_call` as the routine that `select` chooses.
#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/passes/select.hpp>
#include <lazuli/codegen/routines/structured/product.hpp>
#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {
namespace {

// Where a factor lies, if it is an array or a dense wrapper of one.
std::optional<ArrayRef> emit_factor(Expr factor, const ProductTerm& term, Emitter& emitter) {
  if (term.structured && factor.is(Operation::wrap)) {
    const StructuredRef matrix = emitter.emit_structured(factor);
    return matrix.kind.scheme == StorageScheme::dense ? std::optional(matrix.triangle().first)
                                                      : std::nullopt;
  }
  return is_array(factor) ? std::optional(emitter.emit_array(factor)) : std::nullopt;
}

// `group` has seen that the arrays suit, but a stack may since have been put in another target.
void emit_biased(const ProductSite& site, Emitter& emitter) {
  PlanData& plan = emitter.plan;
  const ArrayRef bias = emitter.emit_array(site.call[2]);
  const auto call_for = [&](const Product& product) {
    return as_biased_gemm(product, bias, site.term().activation, plan.planning.precision);
  };
  Product product = site.arrays();
  if (!call_for(product)) {
    product.target = plan.temporary(site.target.type, site.target.shape(),
                                    bias.strided.col_stride == 0 ? col_major : row_major);
  }
  plan.add({Routine::gemm}, call_for(product).value());
  copy(product.target, site.target, plan);
}

// XA = (A'X')'
void emit_structured_product(const ProductSite& site, Emitter& emitter) {
  PlanData& plan = emitter.plan;
  const Side side = site.term().structured.value();
  const Flip flip{.transposed = side == Side::right};
  const ArrayRef y = is_half(site.target.type)
                         ? plan.temporary(ElementType::float32, site.target.shape())
                         : site.target;
  const auto other_factor = [&](Expr other) {
    if (!other.is(Operation::wrap)) {
      return emitter.emit_array(other);
    }
    const StructuredRef matrix = emitter.emit_structured(other);
    return (matrix.storage.type == real_type(y.type) ? matrix : matrix.converted(y.type, plan))
        .unfolded();
  };
  plan.note(Rewrite::Kind::structure, "a factor is read as it is stored");
  plan_structured_product(site.term().alpha,
                          emitter.emit_structured(site.product.on(side)).flipped(flip),
                          other_factor(site.product.on(opposite(side))).flipped(flip),
                          site.term().beta, y.flipped(flip), plan);
  copy(y, site.target, plan);
}

void emit_triangle_product(const ProductSite& site, Emitter& emitter) {
  const Side side = site.term().structured.value();
  const StructuredRef matrix = emitter.emit_structured(site.product.on(side));
  emitter.plan.note(Rewrite::Kind::structure, "a factor is read from its triangle");
  plan_wrapped_product(site.arrays(), side, matrix.kind.fill, matrix.triangle().second,
                       emitter.plan);
}

void emit_syrk(const ProductSite& site, Update update, const char* note, PlanData& plan) {
  plan.note(Rewrite::Kind::symmetry,
            site.target.write_mask ? "one triangle is updated in place" : note);
  plan_syrk(site.arrays(), update, site.product.symmetries.of_result.value(), plan);
}

}  // namespace

TiledFactors emit_tiled_factors(Expr product, Emitter& emitter) {
  const Multiplication multiplication(product, emitter.plan.planning);
  const ProductWork work = multiplication.work();
  const auto factor = [&](Expr x) -> TiledFactor {
    const Source source = emitter.emit_source(x);
    return {source.as_stage(work.type), x.triangle(), x.shape().count};
  };
  TiledFactor a = factor(product[0]);
  TiledFactor b = factor(product[1]);
  return {work, std::move(a), std::move(b), multiplication.symmetries.of_result};
}

// The factors are in place before the addend is written.
void emit_product(Expr call, const ArrayRef& target, Emitter& emitter) {
  PlanData& plan = emitter.plan;
  const auto& term = call.get<ProductTerm>();
  const ProductSite site{call,
                         {call, plan.planning},
                         emit_factor(call[0], term, emitter),
                         emit_factor(call[1], term, emitter),
                         target};
  const ProductRoutine routine = select_product(site);
  std::optional<ThinFactors> sources;
  if (routine == ProductRoutine::thin) {
    sources = {emitter.emit_source(call[0]), emitter.emit_source(call[1]),
               term.symmetries.between_factors};
  }
  if (term.form == ProductTerm::Form::plain && call->children.size() > 2) {
    core_of(call[2]).is(Operation::operand) ? emitter.emit_sum(call[2], target)
                                            : emitter.emit_group(call[2], target);
  }
  if (!term.beta.is_zero() && !target.write_mask) {
    plan.note(Rewrite::Kind::accumulation, "a product is added to its sum in place");
  }
  switch (routine) {
    case ProductRoutine::biased:
      return emit_biased(site, emitter);
    case ProductRoutine::rank_2k:
      return emit_syrk(site, Update::rank_2k, "a product and its mirror image are one call", plan);
    case ProductRoutine::rank_k:
    case ProductRoutine::symmetric:
      return emit_syrk(site, Update::product, "one triangle of a product is computed and mirrored",
                       plan);
    case ProductRoutine::triangle:
      return emit_triangle_product(site, emitter);
    case ProductRoutine::structured:
      return emit_structured_product(site, emitter);
    case ProductRoutine::thin:
      return plan_thin_product(term.alpha, sources.value(), term.beta, target, plan);
    case ProductRoutine::general:
      return plan_product(site.arrays(), plan);
  }
}

}  // namespace lazuli::detail
