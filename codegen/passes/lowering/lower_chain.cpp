// A product of many factors becomes multiplications of two.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

// Those that are made before a chain is ordered.
void note_rewrites(const Statement& statement, NodeId id, const Term& term, PlanData& plan) {
  const NodeId core = statement.schedule().core_of(id);
  if (statement[core].origin == Origin::cut &&
      statement.argument<const Shape*>(core)->size() != statement.shape_of(core).size()) {
    plan.note(Rewrite::Kind::part,
              text("only a ", statement.shape_of(core), " part of a product is computed"));
  }
  const auto is_identity = [&](const Factor& factor) {
    return statement.schedule().factor_kind_of(factor.node) == FactorKind::identity;
  };
  if (std::ranges::any_of(term.factors, is_identity)) {
    plan.note(Rewrite::Kind::scaling, "an identity drops out of a product");
  }
}

}  // namespace

ElementType Lowering::type_of(const Chain& chain, std::size_t first, std::size_t last) const {
  const bool complex = std::ranges::any_of(chain.run(first, last), [&](const Link& link) {
    return is_complex(statement_[link.node].type);
  });
  return complex ? complex_type(chain.precision) : real_type(chain.precision);
}

// Plans all of a term but its last multiplication.
const Lowering::Multiplication& Lowering::last_multiplication(NodeId id, Wanted wanted) {
  if (const auto known = last_multiplications_.find(id); known != last_multiplications_.end()) {
    return known->second;
  }
  const Term term = statement_.term_of(id);
  // Coefficients around a product change only alpha.
  if (const NodeId core = statement_.schedule().core_of(id); core != id && term.merged) {
    Multiplication product = last_multiplication(core, wanted);
    product.alpha = *term.merged;
    return last_multiplications_.emplace(id, std::move(product)).first->second;
  }
  const std::vector<Link> links = numbering_.chain_of(statement_, term);
  const auto ordered = [&](Order order) {
    return ChainOrder(links, order, wanted, [&](std::span<const Link> run) {
      return !kept_.empty() && is_kept(numbering_.keys_of(run));
    });
  };
  Chain chain{links, ordered(plan_.planning.order),
              statement_[statement_.schedule().core_of(id)].type};
  const ChainOrder written = ordered(Order::as_written);
  if (chain.precision == ElementType::float16 &&
      chain.order.brackets(links) != written.brackets(links)) {
    // Other intermediate results than the written ones may not fit float16, so they stay in float.
    // That gives up the tensor cores, which are worth about this many operations.
    if (statement_[id].rank != Rank::matrix ||
        chain.order.multiplications() * tensor_core_gain < written.multiplications()) {
      chain.precision = ElementType::float32;
    } else {
      chain.order = written;
    }
  }
  const std::size_t last = links.size() - 1;
  const ElementType type = type_of(chain, 0, last);
  note_rewrites(statement_, id, term, plan_);
  if (term.factors.size() > 2) {
    const std::string brackets = chain.order.brackets(links);
    if (brackets != written.brackets(links)) {
      plan_.note(Rewrite::Kind::regrouping, "factors are multiplied as " + brackets);
    }
  }

  // A 16-bit result on its way into a pass is kept in float.
  const auto whole = kept_product(chain, 0, last, computed_type(type));
  Multiplication product =
      whole ? Multiplication{Coefficient{}, *whole, identity(whole->shape.cols, type), type}
            : multiplication(chain, 0, last);
  product.alpha = term.merged.value_or(Coefficient{term.negated ? -1.0 : 1.0});
  return last_multiplications_.emplace(id, std::move(product)).first->second;
}

Lowering::Multiplication Lowering::multiplication(const Chain& chain, std::size_t first,
                                                  std::size_t last) {
  const std::size_t middle = chain.order.middle(first, last);
  const auto is_inverse = [&](std::size_t from, std::size_t to) {
    return from == to && chain.links[from].structure == FactorKind::inverse;
  };
  const bool solves = is_inverse(first, middle) || is_inverse(middle + 1, last);
  const auto half = [&](std::size_t from, std::size_t to) -> Multiplicand {
    if (from == to) {
      return multiplicand(chain.links[from].node, chain.links[from].root);
    }
    if (auto kept = kept_product(chain, from, to, type_of(chain, from, to))) {
      return *kept;
    }
    const Multiplication inner = multiplication(chain, from, to);
    if (solves && (inner.is_solve() || !(inner.is_scaling() || reason_to_fold(inner)))) {
      return {inner.shape(), inner.type, std::make_shared<const Multiplication>(inner)};
    }
    return inner_result(inner);
  };
  const Keys keys = unscaled_keys_of(chain.run(first, last));
  return {Coefficient{},
          half(first, middle),
          half(middle + 1, last),
          type_of(chain, first, last),
          symmetry_between(keys, keys),
          symmetry_between(numbering_.keys_of(chain.run(first, middle)),
                           numbering_.keys_of(chain.run(middle + 1, last)))};
}

// A real coefficient that has to stay on its factor does not change a product's symmetry.
Keys Lowering::unscaled_keys_of(std::span<const Link> run) {
  std::vector<Link> links(run.begin(), run.end());
  for (Link& link : links) {
    for (NodeId id = link.node; statement_[id].is(Function::multiply);) {
      const auto coefficient = statement_.schedule().coefficient_of(id);
      if (!coefficient || is_complex(statement_[*coefficient].type)) {
        break;
      }
      id = statement_[id].child[1];
      link.keys = keys_of(id);
    }
  }
  return numbering_.keys_of(links);
}

// A run of factors that the job needs again is stored where nothing writes over it.
std::optional<Lowering::Multiplicand> Lowering::kept_product(const Chain& chain, std::size_t first,
                                                             std::size_t last, ElementType type) {
  const Keys keys = numbering_.keys_of(chain.run(first, last));
  if (!is_kept(keys)) {
    return std::nullopt;
  }
  std::optional<ArrayRef> ref = found_again(keys, type);
  if (!ref) {
    Multiplication product = multiplication(chain, first, last);
    product.type = type;
    ref = placed(inner_result(product));
    shared_.add(keys, type, *ref);
  }
  return Multiplicand{ref->shape(), ref->type, *ref};
}

Lowering::Multiplicand Lowering::inner_result(const Multiplication& product) {
  if (product.is_scaling()) {
    return scaled(product);
  }
  const auto ref = [&] {
    if (product.is_solve()) {
      return solved(product, std::nullopt);
    }
    if (const auto reason = reason_to_fold(product)) {
      return stored_fold(fold_of(product, *reason), plan_);
    }
    ArrayRef result = plan_.temporary(product.type, product.shape());
    multiply(product, result);
    return result;
  }();
  return {product.shape(), ref.type, ref};
}

}  // namespace lazuli::detail
