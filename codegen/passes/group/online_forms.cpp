// A reduction that needs the result of another over the same terms can still run beside it, if its
// state is rescaled as that result changes. This is for lines that do not stay on chip.
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/group/grouper.hpp>

namespace lazuli::detail {
namespace {

// If x is `a - b`, where b has one value for each of those lines, that vector or scalar.
std::optional<Expr> subtracted_from_lines(Expr x, ReduceTo to) {
  if (!x.is(Function::subtract)) {
    return std::nullopt;
  }
  if (to == ReduceTo::scalar) {
    return x[1].rank() == Rank::scalar ? std::optional(x[1]) : std::nullopt;
  }
  const bool varies_by_row = (to == ReduceTo::per_row) != x[1].flip().transposed;
  return x[1].is(varies_by_row ? Operation::each_col : Operation::each_row) ? std::optional(x[1][0])
                                                                            : std::nullopt;
}

bool is_reduction(Expr x, Reducer reducer, Expr terms, ReduceTo to) {
  return x.is(Operation::reduce) && x->children == std::vector{terms} &&
         x.get<Reduction>().reducer == reducer && x.get<Reduction>().to == to;
}

Expr with_reducer(Expr x, Reducer reducer, Expr terms) {
  GraphNode node = x.node();
  std::get<Reduction>(node.parameter).reducer = reducer;
  node.children = {terms};
  return x.make(std::move(node));
}

// sum(exp(e - max(e))), where the maximum may be replaced by 0 unless it is finite.
std::optional<Expr> as_exponentials(Expr x) {
  const auto [reducer, to, label] = x.get<Reduction>();
  const auto offset = reducer == Reducer::sum && x[0].is(Function::exp)
                          ? subtracted_from_lines(x[0][0], to)
                          : std::nullopt;
  if (!offset) {
    return std::nullopt;
  }
  const Expr terms = x[0][0][0];
  const bool is_guarded = without_guard(*offset) != *offset;
  const Expr largest = without_guard(*offset).unflipped();
  if (!is_reduction(largest, Reducer::max, terms, to) || is_integer(terms->type)) {
    return std::nullopt;
  }
  const Expr total = with_reducer(x, Reducer::exp_sum, terms);
  // As it was written, an infinite maximum gives NaN.
  return is_guarded ? total
                    : applied(Function::add, x->type,
                              {total, applied(Function::subtract, x->type, {largest, largest})});
}

// e, if x is the square of e or of its size.
std::optional<Expr> squared_in(Expr x) {
  const std::optional<Expr> root = root_of_square(x);
  return root && root->is(Function::abs) ? (*root)[0] : root;
}

// e, if x is e - mean(e). Taking the mean out again changes nothing.
Expr uncentred(Expr x, ReduceTo to) {
  const std::optional<Expr> centre = subtracted_from_lines(x, to);
  return centre && is_reduction(centre->unflipped(), Reducer::mean, x[0], to) ? uncentred(x[0], to)
                                                                              : x;
}

// mean((e - mean(e))^2)
std::optional<Expr> as_variance(Expr x) {
  const auto [reducer, to, label] = x.get<Reduction>();
  const auto deviations = reducer == Reducer::mean ? squared_in(x[0]) : std::nullopt;
  if (!deviations || is_complex((*deviations)->type)) {
    return std::nullopt;
  }
  const Expr terms = uncentred(*deviations, to);
  return terms != *deviations ? std::optional(with_reducer(x, Reducer::variance, terms))
                              : std::nullopt;
}

// That of the first matrix that an elementwise formula reads.
Layout expected_layout(Expr x, const Grouper& grouper) {
  while (x.is(Role::pointwise)) {
    x = *std::ranges::find(x->children, x.rank(), &Expr::rank);
  }
  return grouper.expected_array(x).layout();
}

}  // namespace

std::optional<Expr> online_form(Expr x, const Store& store, const Grouper& grouper) {
  if (!x.is(Operation::reduce) || x->children.size() > 1 || x[0].rank() == Rank::batch ||
      !grouper.planning.allows_gpu_kernels() || grouper.planning.order == Order::as_written) {
    return std::nullopt;
  }
  const std::optional<Expr> exponentials = as_exponentials(x);
  const std::optional<Expr> online = exponentials ? exponentials : as_variance(x);
  const Shape shape = x[0].shape();
  const ReduceTo to = x.get<Reduction>().to;
  const bool is_vector = shape.rows == 1 || shape.cols == 1;
  if (!online || (to == ReduceTo::scalar && !is_vector)) {
    return online;
  }
  const LineWork work{
      exponentials ? Reducer::exp_sum : Reducer::variance, shape.size() / x.shape().size(),
      is_vector || (to == ReduceTo::per_col) == (expected_layout(x[0], grouper) == col_major),
      store.value.shape().size() < shape.size()};
  return is_faster_online(work, grouper.planning.machine) ? online : std::nullopt;
}

}  // namespace lazuli::detail
