#include <lazuli/codegen/passes/lowering/numbering.hpp>

#include <limits>
#include <utility>

namespace lazuli::detail {
namespace {

// What a description begins with if it is not that of one node.
enum class Compound : std::uint8_t { chain = 128, scaled, inverse };

void add(std::vector<Index>& description, auto... facts) {
  (description.push_back(static_cast<Index>(facts)), ...);
}

// Elements are the same if they lie in the same place, and no statement has written them between.
void add_operand(std::vector<Index>& description, const ArrayRef& ref, std::size_t assignment) {
  const auto& [shape, row_stride, col_stride, batch_stride] = ref.strided;
  const auto earlier = std::span(ref.overlaps.data(), assignment);
  add(description, ref.address.slot.assignment, ref.address.slot.index, ref.conjugated,
      shape.rows > 1 ? row_stride : 0, shape.cols > 1 ? col_stride : 0,
      shape.count > 1 ? batch_stride : 0,
      std::ssize(earlier) - std::ranges::count(earlier, Overlap::none));
}

void add_argument(std::vector<Index>& description, const Statement& statement, NodeId id) {
  const Operation operation = statement[id].operation;
  if (operation == Operation::number || operation == Operation::drawn_seed) {
    const Slot first = statement.first_equal_number(id).numbers.front().slot;
    add(description, first.assignment, first.index);
  } else if (operation == Operation::part || operation == Operation::product_diagonal) {
    const Window& window = *statement.argument<const Window*>(id);
    add(description, window.top, window.left, window.row_step, window.col_step, window.shear);
  } else if (operation == Operation::reduce) {
    add(description, statement.keep_of(id));
  } else if (operation == Operation::transform || operation == Operation::shift) {
    const auto [shape, axes] = *statement.argument<const Signals*>(id);
    add(description, statement[id].transform, shape.rows, shape.cols, axes);
  } else if (operation == Operation::pack) {
    add(description, statement.argument<Triangle>(id));
  } else if (operation == Operation::wrap && statement[id].kind.scheme == StorageScheme::sparse) {
    const Slot first = statement.first_equal_sparse(id);
    add(description, first.assignment, first.index);
  } else if (operation == Operation::wrap) {
    const BandShape form = statement.form_of(id);
    add(description, form.half.triangle, form.half.diag, form.below, form.above);
  }
}

// The multiplications of applying an inverse, as a share of a dense matrix's.
double weight_of(Method method) {
  if (method == Method::qr) {
    return 2;
  }
  return method == Method::triangular ? 0.5 : 1;
}

}  // namespace

template <class Describe>
Keys Numbering::keys_from(const Describe& describe) {
  Keys keys;
  for (const Flip flip : all_flips) {
    Description description = describe(flip);
    keys[flip] = keys_.try_emplace(std::move(description), std::ssize(keys_)).first->second;
  }
  return keys;
}

Keys Numbering::keys_of(const Statement& statement, NodeId id) {
  const std::pair node{statement.assignment(), id};
  if (!of_nodes_.contains(node)) {
    of_nodes_.emplace(node, new_keys_of(statement, id));
  }
  return of_nodes_.at(node);
}

Keys Numbering::new_keys_of(const Statement& statement, NodeId id) {
  const TreeNode& node = statement[id];
  Keys keys;
  if (node.operation == Operation::product) {
    keys = keys_of_product(statement, id);
  } else if (node.operation == Operation::inverse) {
    keys = keys_of_inverse(method_for(statement, node.child[0]), keys_of(statement, node.child[0]))
               .flipped(node.flip);
  } else {
    keys = keys_from([&](Flip flip) { return describe(statement, id, node.effective(flip)); });
  }
  if (node.is(MatrixKind::symmetric) || is_diagonal(statement.schedule().factor_kind_of(id))) {
    keys = keys.made_unchanged_by(transposing);
  }
  const bool is_hermitian =
      node.is_definite || node.is(MatrixKind::hermitian) ||
      (node.operation == Operation::kept_inverse && node.made.method == Method::cholesky);
  return is_hermitian ? keys.made_unchanged_by(adjoining) : keys;
}

// The node as the normal form would have it under this flip.
Numbering::Description Numbering::describe(const Statement& statement, NodeId id, Flip flip) {
  const TreeNode& node = statement[id];
  const Shape shape = statement.shape_of(id);
  Description description;
  add(description, node.operation, node.type, flip.transposed ? shape.cols : shape.rows,
      flip.transposed ? shape.rows : shape.cols, shape.count, node.rank == Rank::batch);
  if (node.operation == Operation::operand) {
    add_operand(description, statement.operand(id).flipped(node.flip * flip),
                statement.assignment());
    return description;
  }
  const Flip sunk = node.sinking(flip);
  const Flip left = node.flip * flip * sunk;
  add(description, node.function, node.reducer, node.generator, node.made.method, node.made.piece,
      node.kind.scheme, node.kind.fill, node.working, reinterpret_cast<std::intptr_t>(node.user),
      left.transposed, left.conjugated);
  add_argument(description, statement, id);
  for (const NodeId child : node.children()) {
    add(description, keys_of(statement, child)[statement[child].effective(sunk)]);
  }
  // a + b = b + a, to the last bit
  if (node.is(Function::add) || node.is(Function::multiply)) {
    std::sort(description.end() - 2, description.end());
  }
  return description;
}

// inv(A)' = inv(A')
Keys Numbering::keys_of_inverse(Method method, const Keys& matrix) {
  return keys_from([&](Flip flip) {
    Description description;
    add(description, Compound::inverse, method, matrix[flip]);
    return description;
  });
}

// It does not matter where in a product its coefficients stand.
Keys Numbering::keys_of_product(const Statement& statement, NodeId id) {
  const Term term = statement.term_of(id);
  const Keys chain = keys_of(chain_of(statement, term));
  const std::vector<NodeId> coefficients = term.coefficients();
  if (coefficients.empty() && !term.negated) {
    return chain;
  }
  return keys_from([&](Flip flip) {
    Description description;
    for (const NodeId coefficient : coefficients) {
      add(description, keys_of(statement, coefficient)[{.conjugated = flip.conjugated}]);
    }
    std::ranges::sort(description);
    description.insert(description.begin(),
                       {static_cast<Index>(Compound::scaled), term.negated ? 1 : 0, chain[flip]});
    return description;
  });
}

// (AB)' = B'A'. Brackets count only where they are kept.
Keys Numbering::keys_of(std::span<const Link> factors) {
  if (factors.size() == 1) {
    return factors.front().keys;
  }
  std::vector<Keys> parts;
  if (order_ == Order::as_written) {
    const std::size_t split = written_split(factors);
    parts = {keys_of(factors.first(split)), keys_of(factors.subspan(split))};
  } else {
    std::ranges::transform(factors, std::back_inserter(parts), &Link::keys);
  }
  return keys_from([&](Flip flip) {
    Description description;
    add(description, Compound::chain);
    for (std::size_t k = 0; k < parts.size(); ++k) {
      add(description, parts[flip.transposed ? parts.size() - 1 - k : k][flip]);
    }
    return description;
  });
}

std::vector<Link> Numbering::chain_of(const Statement& statement, const Term& term) {
  constexpr int innermost = std::numeric_limits<int>::max();
  std::vector<Link> links;
  std::size_t kept = term.factors.size();
  int depth = innermost;
  for (const Factor& factor : term.factors) {
    Link link{factor.node, statement.shape_of(factor.node),
              statement.schedule().factor_kind_of(factor.node), keys_of(statement, factor.node)};
    link.weight = statement.density_of(factor.node);
    depth = std::min(depth, factor.depth);
    // IA = A, as long as two factors are left
    if (link.structure == FactorKind::identity && kept > 2) {
      --kept;
    } else {
      link.depth = std::exchange(depth, innermost);
      append_links(statement, link, links);
    }
  }
  return links;
}

// inv(L*L') = inv(L')*inv(L), so that X'*inv(A)*X needs only one of the two solves
void Numbering::append_links(const Statement& statement, Link whole, std::vector<Link>& links) {
  const TreeNode& node = statement[whole.node];
  if (whole.structure != FactorKind::inverse) {
    return links.push_back(whole);
  }
  const bool is_kept = node.operation == Operation::kept_inverse;
  const Method method = is_kept ? node.made.method : method_for(statement, node.child[0]);
  whole.weight =
      weight_of(method) * (method == Method::triangular ? statement.density_of(node.child[0]) : 1);
  if (method != Method::cholesky || order_ == Order::as_written) {
    return links.push_back(whole);
  }
  const Keys right = keys_from([&](Flip flip) {
    Description description;
    add(description, Compound::inverse, -1, whole.keys[{.conjugated = flip.conjugated}],
        flip.transposed);
    return description;
  });
  whole.weight = weight_of(Method::triangular);
  for (const Root root : {Root::left, Root::right}) {
    Link& half = links.emplace_back(whole);
    half.root = root;
    half.keys = root == Root::left ? right.flipped(adjoining) : right;
    half.depth += root == Root::left ? 0 : std::numeric_limits<int>::max() - half.depth;
  }
}

Method Numbering::method_for(const Statement& statement, NodeId id) {
  const Shape shape = statement.shape_of(id);
  if (shape.rows != shape.cols) {
    return Method::qr;
  }
  if (is_diagonal(statement.schedule().factor_kind_of(id))) {
    return Method::diagonal;
  }
  if (statement.triangle_of(id)) {
    return Method::triangular;
  }
  return is_semidefinite(statement, id) ? Method::cholesky : Method::lu;
}

// So are Z'*Z, Z'*spd(A)*Z and their sums. If such a matrix has an inverse, it is definite.
bool Numbering::is_semidefinite(const Statement& statement, NodeId id) {
  const TreeNode& node = statement[id];
  if (node.is_definite || statement.schedule().factor_kind_of(id) == FactorKind::identity) {
    return true;
  }
  if (node.is(Function::add)) {
    return is_semidefinite(statement, node.child[0]) && is_semidefinite(statement, node.child[1]);
  }
  if (node.operation == Operation::inverse) {
    return is_semidefinite(statement, node.child[0]);
  }
  if (node.operation != Operation::product || node.rank != Rank::matrix) {
    return false;
  }
  const Term term = statement.term_of(id);
  const std::vector<Link> links = chain_of(statement, term);
  for (std::size_t k = 0; k < links.size() / 2; ++k) {
    if (links[k].keys.own() != links[links.size() - 1 - k].keys[adjoining]) {
      return false;
    }
  }
  return term.coefficients().empty() && !term.negated &&
         (links.size() % 2 == 0 || is_semidefinite(statement, links[links.size() / 2].node));
}

}  // namespace lazuli::detail
