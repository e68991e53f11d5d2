// Emits a reduction as the inner loop over its terms.
#include <lazuli/codegen/passes/emit/emitter.hpp>

namespace lazuli::detail {
namespace {

// Each term is multiplied by the weight.
Value weighted_reduction(Expr x, Reducer reducer, double weight, LoopBuilder& loop,
                         Emitter& emitter) {
  const auto factor = [&](Expr child, LoopBuilder& terms) {
    if (child.rank() != Rank::batch) {
      return emit_element(child, terms, emitter);
    }
    // Only a position depends on the order in which a member is read.
    const Flip flip{.transposed =
                        !finds_position(reducer) && layout_of_batch(child, emitter) == row_major};
    const Joining joining{child.flipped(flip).shape(), terms.builder.shape(),
                          way_with_members(child, emitter)};
    return with_members_joined(joining, terms, emitter.plan, [&] {
      return terms.through([&](const ArrayRef& array) { return array.flipped(flip); },
                           [&] { return emit_element(child, terms, emitter); });
    });
  };
  const auto [own, to, label] = x.get<Reduction>();
  const auto term = [&](LoopBuilder& terms) {
    // A vector that multiplies each line comes first, because it may be stored.
    std::vector<Value> factors(x->children.size());
    for (std::size_t k = factors.size(); k-- > 0;) {
      factors[k] = terms.builder.multiply({weight}, x->working, factor(x[k], terms));
    }
    return factors;
  };
  const Fold fold = fold_of(x);
  Emit background;
  if (fold.sparse && x->children.size() == 1 && !x[0]->facts.support) {
    background = [&](LoopBuilder& terms) {
      return terms.builder.multiply({weight}, x->working, factor(background_of(x[0]), terms));
    };
  }
  return loop.reduce(fold, {reducer, to, label}, x->working, term, background);
}

// The sum can overflow where the mean does not, and terms that are scaled down first can
// underflow. So the loop takes both sums, and uses the scaled one only if it has to.
Value mean_of(Expr x, LoopBuilder& loop, Emitter& emitter) {
  const Index count = x[0].shape().size() / x.shape().size();
  const auto over_count = [&](Value sum, double weight) {
    return loop.builder.apply(
        Function::divide, x->working,
        {sum, loop.builder.number({weight * static_cast<double>(count)}, real_type(x->type))});
  };
  const Value sum = weighted_reduction(x, Reducer::sum, 1, loop, emitter);
  if (is_integer(x[0]->type) || x[0]->type == ElementType::float16) {
    return over_count(sum, 1);  // they are summed in a type of a far wider range
  }
  const double weight = weight_in_a_mean(count);
  return loop.builder.apply(
      Function::where, x->working,
      {loop.builder.apply(Function::isfinite, x->working, {sum}), over_count(sum, 1),
       over_count(weighted_reduction(x, Reducer::sum, weight, loop, emitter), weight)});
}

}  // namespace

Value emit_reduction(Expr x, LoopBuilder& loop, Emitter& emitter) {
  const Reducer reducer = x.get<Reduction>().reducer;
  return reducer == Reducer::mean ? mean_of(x, loop, emitter)
                                  : weighted_reduction(x, reducer, 1, loop, emitter);
}

}  // namespace lazuli::detail
