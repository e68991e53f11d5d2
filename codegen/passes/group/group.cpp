#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/group/grouper.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/steps/arrays.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

bool is_sum_of_products(Expr x) {
  const auto side = product_side(x);
  return side && (is_product_term(x[1 - *side]) || is_sum_of_products(x[1 - *side]));
}

bool is_view_of_array(Expr x) { return x.is(Role::view) && !is_formula(x[0]); }

bool is_tiled_batch(Expr x, const Grouper& grouper) {
  return x.is(Operation::batch_product) && suits_tiles(x, grouper);
}

// A routine writes its result unconjugated, and whoever reads it conjugates.
Flip flip_left_to_reader(Expr x) {
  return {.conjugated = x.is(Role::routine) && x.flip().conjugated};
}

// Row i + j*m of the differences is X[i] - Y[j].
Expr by_differences(Expr distances) {
  const Shape shape = distances->shape;
  const Shape pairs{shape.size(), distances[0].shape().cols};
  const ElementType type = distances->type;
  // Whole numbers are subtracted as they are, since a double could not hold them.
  const bool is_whole = is_integer(distances[0]->type) && is_integer(distances[1]->type);
  const ElementType exact = is_whole ? ElementType::index : type;
  const Expr size = applied(
      Function::abs, exact,
      {applied(Function::subtract, exact,
               {remapped(distances[0], Rank::matrix, {pairs, {0, Edge::wrap}, {0, Edge::wrap}}),
                remapped(distances[1], Rank::matrix,
                         {pairs, {0, Edge::wrap, shape.rows}, {0, Edge::wrap}})})});
  const Expr sums =
      reduction_of({applied(Function::multiply, type, {size, size})},
                   {Reducer::sum, ReduceTo::per_row}, type, Rank::column, {pairs.rows, 1});
  return distances.make({Operation::reshape, type, Rank::matrix, shape, {sums}})
      .flipped(distances.flip());
}

}  // namespace

ArrayRef new_array(ElementType type, Shape shape) {
  return {{BufferKind::temporary}, type, tight(shape, col_major)};
}

bool ends_in_own_kernel(Expr x) { return x->facts.ends_in_reduction || product_side(x); }

Expr Grouper::as_root(Expr x, const ArrayRef& target) {
  if (target.write_mask || is_scattered(target) || is_tiled_batch(x, *this)) {
    return as_root_loop(x, target);
  }
  if (const std::optional<Expr> call = product_call_for(x, target, *this)) {
    return *call;
  }
  if (x.is(Role::routine) && x->type == target.type && !x.flip().conjugated &&
      !find_stored(x, x->type)) {
    return as_routine(x, target);
  }
  const bool is_copy = x.is(Role::routine) || (x.is(Role::view) && !is_formula(x));
  return is_copy ? as_array(x) : as_root_loop(x, target);
}

Expr Grouper::as_array(Expr x, ElementType type) {
  if (x.is(Operation::operand)) {
    return x;
  }
  if (x.is(Operation::stored)) {
    return as_array(x[0], x->type).flipped(x.flip());
  }
  if (x.is(Operation::distances) && !suits_pairs(x, *this)) {
    return as_array(by_differences(x), type);
  }
  if (x.is(Operation::nonzeros)) {
    return x.with_children({as_structured(x[0])});
  }
  if (is_view_of_array(x) || x.is(Role::array)) {
    return x.with_children({as_array(x[0])});
  }
  const Flip flip = flip_left_to_reader(x);
  x = x.flipped(flip);
  // A long sum would overflow 16 bits on its way to, say, a mean.
  if (x->facts.ends_in_reduction || is_computed_in_float(x, planning)) {
    type = computed_type(type);
  }
  const Expr stored = stored_once(x, type, [&] {
    if (x.is(Role::routine) && !is_tiled_batch(x, *this)) {
      return as_routine(x, new_array(type, x.shape()));
    }
    return is_solve(x) ? as_solve(x, *this) : as_root(x, new_array(type, x.shape()));
  });
  return stored.flipped(flip);
}

Expr Grouper::as_routine(Expr x, const ArrayRef& target) {
  if (x.is(Operation::pack)) {
    return x.with_children({as_loop(x[0], x.get<Triangle>())});
  }
  if (x.is(Operation::hstack) || x.is(Operation::vstack)) {
    const std::vector<ArrayRef> parts = parts_of_stack(x, target.flipped(x.flip()));
    auto part = parts.begin();
    return map_children(x, [&](Expr piece) {
      const ArrayRef& own = *part++;
      return piece.shape().empty() ? piece : as_root(piece, own);
    });
  }
  // A product with an inverse is a solve, of which there is one.
  bool solves = false;
  return map_children(x, [&](Expr child) {
    if (x.is(Operation::batch_product) && child.is(Operation::batch_inverse) &&
        !std::exchange(solves, true)) {
      return as_routine(child, target);
    }
    const Inputs inputs = entry_of(x->operation).inputs;
    if (inputs == Inputs::formulas) {
      return as_prologue(child);
    }
    return as_array(child, inputs == Inputs::converted && is_formula(child) ? computed_type(x->type)
                                                                            : child->type);
  });
}

Expr Grouper::as_loop(Expr x, std::optional<Triangle> triangle) {
  LoopSoFar loop{.shape = x.shape(), .is_closed = x.shape().count > 1, .triangle = triangle};
  return in_loop(x, loop);
}

Expr Grouper::as_root_loop(Expr x, const ArrayRef& target) {
  LoopSoFar loop{.shape = target.shape(), .is_closed = target.shape().count > 1, .root = x};
  if (target.write_mask) {
    loop.triangle = target.write_mask->triangle;
  }
  return in_loop(x, loop);
}

Expr Grouper::in_loop(Expr x, LoopSoFar& loop) {
  const ElementType type = computed_type(x->type);  // as it would be inside the loop
  if (x.is(Role::leaf) || x.is(Operation::constant)) {
    return x;
  }
  if (const std::optional<Expr> known = stored_again(x, type)) {
    return *known;
  }
  const bool is_bare = loop.root == x && !loop.triangle && loop.shape == x.shape();
  if ((loop.has_terms || (is_bare && x.is(Operation::distances))) && suits_pairs(x, *this)) {
    return pairs_in_loop(x, *this);
  }
  if (suits_tiles(x, *this, &loop)) {
    return tiles_in_loop(x, loop, *this);
  }
  if (const std::optional<Expr> product = product_in_loop(x, loop, *this)) {
    return *product;
  }
  if (x.is(Operation::reduce)) {
    return as_reduction(x, loop);
  }
  if (x.is(Operation::scan)) {
    return as_scan(x, loop);
  }
  if (x.is(Operation::transform)) {
    return as_transform(x);
  }
  if (x.is(Operation::piece) || x.is(Operation::pivot_term)) {
    return as_factors(x);
  }
  if (x.is(Operation::wrap) && !x.get<Wrapper>().kind.is_mask()) {
    return as_structured(x);
  }
  if (x.is(Role::pointwise) || x.is(Role::view) || x.is(Role::formula)) {
    return map_children(x, [&](Expr child) {
      return x.is(Role::pointwise) && child.rank() == x.rank() ? as_operand(child, loop)
                                                               : in_other_loop(child);
    });
  }
  return as_array(x, type);
}

Expr Grouper::in_other_loop(Expr x) {
  LoopSoFar loop{.shape = {}, .is_closed = true};
  return x->facts.ends_in_reduction ? as_array(x, computed_type(x->type)) : as_operand(x, loop);
}

Expr Grouper::as_terms(Expr x) {
  LoopSoFar loop{.shape = {}, .is_closed = true, .has_terms = x.rank() == Rank::matrix};
  return x->facts.ends_in_reduction ? in_other_loop(x) : as_operand(x, loop);
}

// A sum of products gathers in one array, unless the loop computes the last of them itself.
Expr Grouper::as_operand(Expr x, LoopSoFar& loop) {
  const auto is_left_to_the_loop = [&](Expr last) {
    return reason_to_fuse_outer(last, loop, planning) ||
           (loop.has_terms && suits_pairs(core_of(last), *this)) ||
           (loop.can_follow(core_of(last)) && suits_tiles(last, *this, &loop));
  };
  const bool gathers = !x->facts.ends_in_reduction && is_sum_of_products(x) &&
                       !is_left_to_the_loop(x[product_side(x).value()]);
  return gathers ? as_array(x, computed_type(x->type)) : in_loop(x, loop);
}

Expr Grouper::as_reduction(Expr x, LoopSoFar& loop) {
  if (!loop.take(x, fold_of(x), x.get<Reduction>().reducer == Reducer::mean ? 2 : 1)) {
    return as_array(x, computed_type(x->type));
  }
  return map_children(x, [&](Expr child) { return as_terms(child); });
}

Expr Grouper::as_scan(Expr x, LoopSoFar& loop) {
  if (!loop.can_follow(x) || loop.triangle) {
    return as_array(x, computed_type(x->type));
  }
  loop.core = x;
  return x.with_children({as_prologue(x[0])});
}

Expr Grouper::as_prologue(Expr x) {
  const bool is_one_call = is_product_term(x) && term_of(x).alpha();
  return !is_formula(x) || is_one_call || ends_in_own_kernel(x) ? as_array(x) : in_other_loop(x);
}

Expr Grouper::as_structured(Expr x) {
  const Wrapper* wrapper = wrapper_of(x);
  const bool is_formula_of_bands =
      wrapper == nullptr || (wrapper->kind.is_mask() && is_mostly_zeros(x));
  return map_children(is_formula_of_bands ? in_band_storage(x) : x,
                      [&](Expr storage) { return as_array(storage); });
}

Expr Grouper::as_transform(Expr x) {
  if (!grouped_.contains(x.unflipped())) {
    grouped_.emplace(x.unflipped(), x.unflipped().with_children({as_prologue(x[0])}));
  } else {
    graph.note(Rewrite::Kind::sharing, text("a repeated ", x.shape(), " value is computed once"));
  }
  return counted(grouped_.at(x.unflipped())).flipped(x.flip());
}

Expr Grouper::as_factors(Expr x) {
  if (x.is(Operation::operand)) {
    return x;
  }
  if (!x.is(Operation::factorise)) {
    return map_children(x, [&](Expr child) { return as_factors(child); });
  }
  if (!grouped_.contains(x.unflipped())) {
    grouped_.emplace(x.unflipped(), with_matrix_to_factorise(x.unflipped(), *this));
  }
  return grouped_.at(x.unflipped()).flipped(x.flip());
}

ArrayRef Grouper::expected_array(Expr x) const {
  if (x.is(Operation::operand)) {
    return operand_array(graph, x);
  }
  if (x.is(Operation::stored)) {
    return expected_array(x[0]).flipped(x.flip());
  }
  if (is_view_of_array(x)) {
    const ArrayRef child = expected_array(x[0]);
    return viewed(x, x.is(Operation::reshape) && !child.is_one_line()
                         ? new_array(child.type, child.shape())
                         : child);
  }
  const std::optional<Expr> known = find_stored(x, x->type);
  return known ? new_array(x->type, (*known)->shape).flipped(known->flip())
               : new_array(x->type, x.shape()).flipped(flip_left_to_reader(x));
}

std::optional<Expr> Grouper::find_stored(Expr x, ElementType type) const {
  for (std::size_t k = 0; k < all_flips.size() && !stored_.empty(); ++k) {
    if (const auto known = stored_.find({x.flipped(all_flips[k]), type}); known != stored_.end()) {
      return known->second.flipped(all_flips[k]);
    }
  }
  return std::nullopt;
}

std::optional<Expr> Grouper::stored_again(Expr x, ElementType type) {
  const std::optional<Expr> known = find_stored(x, type);
  if (!known) {
    return std::nullopt;
  }
  graph.note(Rewrite::Kind::sharing, text("a repeated ", x.shape(), " value is computed once"));
  return counted(*known);
}

Expr Grouper::remember(Expr x, ElementType type, Expr body) {
  const Expr stored =
      body.is(Operation::stored) && body->type == type ? body : counted(stored_node(body, type));
  return stored_.emplace(std::pair{x, type}, stored).first->second;
}

// Two values can have one grouped form, so it is the grouped forms that are counted.
Expr Grouper::counted(Expr result) {
  if (!used_.insert(result.unflipped()).second) {
    graph.shared.insert(result.unflipped());
  }
  return result;
}

Graph group(Graph graph, const Planning& planning) {
  Grouper grouper(graph, planning);
  for (Store& store : graph.stores) {
    Steps unused;
    store.value =
        rewritten_from_root(store.value, [&](Expr x) { return online_form(x, store, grouper); });
    const ArrayRef destination = destination_array(graph, store);
    const ArrayRef target =
        store.route == Store::Route::direct ? destination : temporary_like(destination, unused);
    const std::optional<Expr> update =
        store.into ? rank_update_for(store, target, grouper) : std::nullopt;
    store.value = update ? *update : grouper.as_root(store.value, target);
  }
  return graph;
}

}  // namespace lazuli::detail
