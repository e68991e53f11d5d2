// Finds a softmax, however it is written.
#include <lazuli/codegen/graph/facts.hpp>
#include <lazuli/codegen/passes/stream/streamable.hpp>

namespace lazuli::detail {
namespace {

// Whether x is largest + log(sum(exp(e - largest))).
bool is_logsumexp(Expr x, Expr e) {
  if (!x.is(Function::add)) {
    return false;
  }
  const std::size_t side = x[0].is(Function::log) ? 0 : 1;
  const auto weights =
      x[side].is(Function::log) ? terms_of(x[side][0], Reducer::sum) : std::nullopt;
  const auto shifted = weights ? as_shifted_exponentials(*weights) : std::nullopt;
  return shifted && shifted->terms == e &&
         applied_to_rows((*weights)[0], Function::subtract) == x[1 - side];
}

}  // namespace

std::optional<Expr> under_softmax(Expr x) {
  if (const auto sums = applied_to_rows(x, Function::divide);
      sums && x[0].is(Function::exp) && terms_of(*sums, Reducer::sum) == x[0]) {
    const auto shifted = as_shifted_exponentials(x[0]);
    return shifted ? shifted->terms : x[0][0];
  }
  const auto offset =
      x.is(Function::exp) ? applied_to_rows(x[0], Function::subtract) : std::nullopt;
  return offset && is_logsumexp(*offset, x[0][0]) ? std::optional(x[0][0]) : std::nullopt;
}

}  // namespace lazuli::detail
