// Triangle wrappers, and products whose structure saves half the work.
#include <lazuli/codegen/plan/lowering.hpp>

#include <lazuli/codegen/plan/masks.hpp>
#include <lazuli/codegen/plan/providers.hpp>
#include <lazuli/codegen/plan/structured_product.hpp>

namespace lazuli::detail {

Value Lowering::emit_wrapper(NodeId id, OpenPass& pass) {
  const ScheduleNode& node = statement_[id];
  const auto form = statement_.argument<Triangular>(id);
  const Shape shape = statement_.unflipped_shape_of(id);
  const Flip turn{.transposed = node.flip.transposed};
  if (node.operation == Operation::trimat) {
    const Value element = pass.through([turn](const Place& place) { return place.flipped(turn); },
                                       [&] { return emit(node.child[0], pass); });
    return triangle_of(element, form, shape, turn, pass);
  }
  const bool conjugates = node.operation == Operation::hermat && is_complex(node.type);
  const Place storage = stored(node.child[0]).flipped(turn);
  const Value own = pass.load(storage);
  const Value image = pass.load(storage.flipped({true, conjugates}));
  const Value element = where_position(holds(form.triangle), own, image, shape, turn, pass);
  return conjugates
             ? where_position(Function::equal, pass.builder.apply(Function::real, node.type, {own}),
                              element, shape, turn, pass)
             : element;
}

std::pair<Place, Triangular> Lowering::storage_of(NodeId wrapper) {
  const ScheduleNode& node = statement_[wrapper];
  auto form = statement_.argument<Triangular>(wrapper);
  form.triangle = node.flip.transposed ? opposite(form.triangle) : form.triangle;
  return {stored(node.child[0]).flipped(node.flip), form};
}

std::optional<Side> Lowering::wrapped_side(const Multiplication& product, Old old) const {
  for (const Side side : {Side::left, Side::right}) {
    const Multiplicand& factor = side == Side::left ? product.a : product.b;
    const auto* id = std::get_if<NodeId>(&factor.source);
    if (id != nullptr && is_wrapper(statement_[*id].operation) &&
        factor.shape.rows == factor.shape.cols &&
        beats_gemm(statement_[*id].operation == Operation::trimat ? Routine::trmm : Routine::symm,
                   {product.type, factor.shape.rows,
                    side == Side::left ? product.shape().cols : product.shape().rows, old})) {
      return side;
    }
  }
  return std::nullopt;
}

bool Lowering::wants_syrk(const Multiplication& product, Old old) {
  return product.symmetry &&
         beats_gemm(Routine::syrk, {product.type, product.shape().rows, product.a.shape.cols, old});
}

// target = alpha*a*b, by the fastest routine that can.
void Lowering::multiply(const Multiplication& product, const Place& target) {
  if (const auto side = wrapped_side(product, Old::dropped)) {
    const bool is_left = side == Side::left;
    const NodeId wrapper = std::get<NodeId>((is_left ? product.a : product.b).source);
    const auto [storage, form] = storage_of(wrapper);
    const Place other = placed(is_left ? product.b : product.a);
    plan_.note(Rewrite::Kind::structure, "a factor is read from its triangle");
    return plan_wrapped_product({product.alpha, is_left ? storage : other,
                                 is_left ? other : storage, Coefficient{0}, target},
                                *side, statement_[wrapper].operation, form, plan_);
  }
  Product call = placed(product);
  call.target = target;
  if (wants_syrk(product, Old::dropped) &&
      plan_syrk(call, Update::product, product.symmetry.value(), plan_)) {
    return plan_.note(Rewrite::Kind::symmetry,
                      "one triangle of a product is computed and mirrored");
  }
  plan_product(call, plan_);
}

std::optional<Symmetry> Lowering::symmetry_between(const Keys& a, const Keys& b) {
  if (a.own() == b[transposing]) {
    return Symmetry::symmetric;
  }
  return a.own() == b[adjoining] ? std::optional(Symmetry::hermitian) : std::nullopt;
}

// A*B' + B*A' is one call.
bool Lowering::try_rank_2k(NodeId id, const Place& target) {
  const ScheduleNode& node = statement_[id];
  const NodeId first = node.child[0];
  if (!node.is(Function::add) || !statement_.schedule().is_product_term(first)) {
    return false;
  }
  const auto symmetry = symmetry_between(keys_of(first), keys_of(node.child[1]));
  const Term term = statement_.term_of(first);
  if (!symmetry || statement_.vanishes(term) || !term.scalars.empty() || !term.merged) {
    return false;
  }
  const Multiplication& product = last_multiplication(first);
  if (product.is_solve() || product.is_scaling() ||
      !beats_gemm(Routine::syr2k, {product.type, product.shape().rows, product.a.shape.cols})) {
    return false;
  }
  Product call = placed(product);
  call.target = target;
  if (!plan_syrk(call, Update::rank_2k, *symmetry, plan_)) {
    return false;
  }
  plan_.note(Rewrite::Kind::symmetry, "a product and its mirror image are one call");
  return true;
}

}  // namespace lazuli::detail
