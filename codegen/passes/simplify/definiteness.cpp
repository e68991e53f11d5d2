#include <lazuli/codegen/graph/facts.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>

namespace lazuli::detail {

bool Definiteness::is_semidefinite(Expr x) const {
  if (x->promise == Promise::definite || kind_of(x) == FactorKind::identity) {
    return true;
  }
  if (x.is(Operation::operand)) {
    const auto definition = graph_.aliases->definition_of(x.get<Load>());
    return definition && assignments_.contains(*definition);
  }
  if (x.is(Function::add)) {
    return is_semidefinite(x[0]) && is_semidefinite(x[1]);
  }
  if (const auto coefficient = x.rank() == Rank::matrix ? coefficient_of(x) : std::nullopt) {
    return coefficient->is(Operation::number) && coefficient->get<GivenNumber>().is_positive &&
           is_semidefinite(linear_operands(x).front());
  }
  if (x.is(Operation::inverse)) {
    return x[0].get<Factorisation>().method == Method::cholesky;
  }
  if (x.is(Operation::kept_inverse)) {
    return x.get<Method>() == Method::cholesky;
  }
  if (!x.is(Operation::product) || x.rank() != Rank::matrix) {
    return false;
  }
  std::vector<Expr> factors = x->children;
  std::erase_if(factors, [](Expr factor) { return kind_of(factor) == FactorKind::identity; });
  for (std::size_t k = 0; k < factors.size() / 2; ++k) {
    if (factors[k] != factors[factors.size() - 1 - k].flipped(adjoining)) {
      return false;
    }
  }
  return factors.size() % 2 == 0 || is_semidefinite(factors[factors.size() / 2]);
}

// Rounding to a narrower type could make the array indefinite.
void Definiteness::note(const Store& store) {
  if (graph_.passes_value_on(store) && is_blas_type(store.value->type) &&
      is_semidefinite(store.value)) {
    assignments_.insert(store.assignment);
  }
}

}  // namespace lazuli::detail
