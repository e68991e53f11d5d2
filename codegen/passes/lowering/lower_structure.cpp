// Products whose structure saves work.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/routines/blas/split_product.hpp>
#include <lazuli/codegen/routines/blas/triangles.hpp>
#include <lazuli/codegen/routines/structured/product.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

constexpr std::array sides{Side::left, Side::right};

}  // namespace

std::optional<NodeId> Lowering::node_on(Side side, const Multiplication& product) {
  const auto* id = std::get_if<NodeId>(&(side == Side::left ? product.a : product.b).source);
  return id != nullptr ? std::optional(*id) : std::nullopt;
}

// Whether a routine can read this factor from its own storage. A pass is left to read a formula, or
// a dense array of another precision.
bool Lowering::is_read_as_stored(Side side, const Multiplication& product) const {
  const auto id = node_on(side, product);
  if (!id) {
    return false;
  }
  const TreeNode& node = statement_[*id];
  return statement_.is_mostly_zeros(*id) ||
         (node.is_wrapper() &&
          (node.kind.scheme == StorageScheme::packed ||
           (real_type(node.type) == real_type(product.type) && is_blas_type(node.type) &&
            (node.kind.mirrors() || !statement_.schedule().is_formula(node.child[0])))));
}

// The factor that a routine of structured_product.hpp takes, if there is one.
std::optional<Side> Lowering::side_read_as_stored(const Multiplication& product) const {
  for (const Side side : sides) {
    if (const auto id = node_on(side, product); id && statement_.is_mostly_zeros(*id)) {
      return side;
    }
  }
  for (const Side side : sides) {
    if (!is_read_as_stored(side, product)) {
      continue;
    }
    const NodeId id = node_on(side, product).value();
    const Shape shape = statement_.shape_of(id);
    const StorageKind kind = statement_[id].kind;
    const StructuredWork work{product.type, shape.rows, product.size_beside(side)};
    const auto suits_packed = [&] {
      return work.other <= most_columns_for_a_triangle(work.type) ||
             (plan_.planning.kernels == Kernels::fastest && !is_faster_unpacked(kind, work));
    };
    const auto suits_dense = [&] {
      return work.other == 1 ? shape.rows == shape.cols && statement_[id].type == product.type
                             : !wrapped_side(product);
    };
    if (kind.scheme == StorageScheme::packed ? suits_packed() : suits_dense()) {
      return side;
    }
  }
  return std::nullopt;
}

// The factor that trmm or symm takes, if there is one. They need the other one dense.
std::optional<Side> Lowering::wrapped_side(const Multiplication& product) const {
  if (plan_.planning.machine.quirks.trmm_of_one_row_is_wrong &&
      std::min(product.shape().rows, product.shape().cols) == 1) {
    return std::nullopt;
  }
  for (const Side side : sides) {
    const auto id = node_on(side, product);
    if (!id || !statement_[*id].is_wrapper() ||
        statement_[*id].kind.scheme != StorageScheme::dense ||
        is_read_as_stored(opposite(side), product)) {
      continue;
    }
    const Shape shape = statement_.shape_of(*id);
    const bool is_asked_for =
        plan_.planning.kernels == Kernels::vendor && is_blas_type(product.type);
    const bool is_faster = statement_[*id].type == product.type &&
                           beats_panels({product.type, shape.rows, product.size_beside(side)});
    if (shape.rows == shape.cols && (is_asked_for || is_faster)) {
      return side;
    }
  }
  return std::nullopt;
}

// The factor that a structured one multiplies, for a result of this type.
ArrayRef Lowering::neighbour(Side side, const Multiplication& product, ElementType type) {
  if (!is_read_as_stored(side, product)) {
    return placed(side == Side::left ? product.a : product.b);
  }
  const StructuredRef matrix = compacted(node_on(side, product).value());
  return (matrix.storage.type == real_type(type) ? matrix : matrix.converted(type, plan_))
      .unfolded();
}

// On the tensor cores, a whole product is faster than half of one without them.
bool Lowering::wants_syrk(const Multiplication& product, Beta old) const {
  return product.symmetry && !rounds_to_tf32(plan_.planning.precision, product.type) &&
         !wants_split(product) &&
         beats_gemm(Routine::syrk, {product.type, product.shape().rows, product.a.shape.cols, old});
}

bool Lowering::wants_split(const Multiplication& product) const {
  return product.a.type == product.b.type &&
         is_split_product(product.type, product.shape(), product.a.shape.cols, plan_.planning);
}

void Lowering::multiply_as_stored(Side side, const Multiplication& product, const ArrayRef& target,
                                  const Addend& addend) {
  // XA = (A'X')'
  const Flip turn{.transposed = side == Side::right};
  const StructuredRef a = compacted(node_on(side, product).value()).flipped(turn);
  const ArrayRef y =
      is_half(target.type) ? plan_.temporary(ElementType::float32, target.shape()) : target;
  const ArrayRef x = neighbour(opposite(side), product, y.type).flipped(turn);
  plan_.note(Rewrite::Kind::structure, "a factor is read as it is stored");
  plan_structured_product(product.alpha, a, x, addend ? addend() : Coefficient{0}, y.flipped(turn),
                          plan_);
  copy(y, target, plan_);
}

// By trmm or symm, unless they would need a copy of the triangle.
void Lowering::multiply_wrapped(Side side, const Multiplication& product, const ArrayRef& target) {
  const bool is_left = side == Side::left;
  const NodeId wrapper = node_on(side, product).value();
  const auto [storage, form] = storage_of(wrapper);
  if (!has_blas_triangle(storage, target.type)) {
    return multiply_as_stored(side, product, target);
  }
  const ArrayRef other = placed(is_left ? product.b : product.a);
  plan_.note(Rewrite::Kind::structure, "a factor is read from its triangle");
  plan_wrapped_product(
      {product.alpha, is_left ? storage : other, is_left ? other : storage, Coefficient{0}, target},
      side, statement_[wrapper].kind.fill, form, plan_);
}

// target = alpha*a*b + addend, by the fastest routine that can. The factors are in place before the
// addend is written.
void Lowering::multiply(const Multiplication& product, const ArrayRef& target,
                        const Addend& addend) {
  if (const auto side = side_read_as_stored(product)) {
    return multiply_as_stored(*side, product, target, addend);
  }
  if (const auto side = addend ? std::nullopt : wrapped_side(product)) {
    return multiply_wrapped(*side, product, target);
  }
  if (try_thin(product, target, addend)) {
    return;
  }
  Product call = placed(product);
  call.beta = addend ? addend() : Coefficient{0};
  call.target = target;
  if (!addend && wants_split(product) && target.type == product.type && call.a.is_plain() &&
      call.b.is_plain()) {
    return plan_split_product(call, plan_);
  }
  if (!addend && wants_syrk(product, Beta::zero) &&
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

// The last multiplication of a term, if one BLAS call can do that and apply its coefficients.
const Lowering::Multiplication* Lowering::plain_multiplication(NodeId id) {
  const Term term = statement_.term_of(id);
  if (!statement_.schedule().is_product_term(id) || statement_.vanishes(term) ||
      !term.scalars.empty() || !term.merged) {
    return nullptr;
  }
  const Multiplication& product = last_multiplication(id);
  return product.is_solve() || product.is_scaling() || side_read_as_stored(product) ? nullptr
                                                                                    : &product;
}

// If it is a term plus its own mirror image.
std::optional<Symmetry> Lowering::symmetry_of_sum(NodeId id) {
  const TreeNode& node = statement_[id];
  return node.is(Function::add) ? symmetry_between(keys_of(node.child[0]), keys_of(node.child[1]))
                                : std::nullopt;
}

// A*B' + B*A' is one call.
bool Lowering::try_rank_2k(NodeId id, const ArrayRef& target) {
  const auto symmetry = symmetry_of_sum(id);
  const Multiplication* product =
      symmetry ? plain_multiplication(statement_[id].child[0]) : nullptr;
  if (!symmetry || product == nullptr ||
      !beats_gemm(Routine::syr2k, {product->type, product->shape().rows, product->a.shape.cols})) {
    return false;
  }
  Product call = placed(*product);
  call.target = target;
  if (!plan_syrk(call, Update::rank_2k, *symmetry, plan_)) {
    return false;
  }
  plan_.note(Rewrite::Kind::symmetry, "a product and its mirror image are one call");
  return true;
}

}  // namespace lazuli::detail
