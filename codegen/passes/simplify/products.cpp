#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>

#include <functional>

namespace lazuli::detail {
namespace {

bool is_sum_with_product(Expr x) {
  return x.is_sum() && std::ranges::any_of(linear_operands(x), [](Expr child) {
           return is_product_term(child) || is_sum_with_product(child);
         });
}

struct Summand {
  Expr value;
  bool negated;
};

void collect_summands(Summand sum, std::vector<Summand>& summands) {
  if (!is_sum_with_product(sum.value)) {
    return summands.push_back(sum);
  }
  collect_summands({sum.value[0], sum.negated}, summands);
  collect_summands({sum.value[1], sum.negated != sum.value.is(Function::subtract)}, summands);
}

}  // namespace

std::optional<Expr> whole_factor(Expr x) {
  if (!x.is(Operation::part) || x.rank() != Rank::matrix) {
    return std::nullopt;
  }
  const auto& window = x.get<Window>();
  const bool is_structured = x[0].is(Operation::wrap) || is_diagonal(kind_of(x[0]));
  const bool is_whole = window.shape == x[0].shape() && window.shape.rows == window.shape.cols &&
                        window.row_step == 1 && window.col_step == 1;
  return is_structured && is_whole ? std::optional(x[0]) : std::nullopt;
}

std::optional<Expr> inverse_of_triangles(Expr x) {
  if (!x.is(Operation::inverse) || kind_of(x) != FactorKind::inverse) {
    return std::nullopt;
  }
  const auto needs_no_factorisation = [&](Expr factor) {
    return factor.shape().rows == factor.shape().cols && factor->type == x->type &&
           (factor.triangle() || is_diagonal(kind_of(factor)));
  };
  const Term term = term_of(x[0]);
  if (term.factors.size() == 1 || !term.is_bare() ||
      !std::ranges::all_of(term.factors, needs_no_factorisation)) {
    return std::nullopt;
  }
  std::optional<Expr> result;
  for (const Expr factor : term.factors) {
    const Expr inverse = x.promised(Promise::none).with_children({factor});
    result = result ? product_of(Operation::product, x->type, {inverse, *result}, Brackets{{0}})
                    : inverse;
  }
  return result;
}

Expr with_products_last(const Graph& graph, const Store& store) {
  const Expr root = store.value;
  std::vector<Summand> summands;
  collect_summands({root, false}, summands);
  const auto is_product = [](const Summand& summand) { return is_product_term(summand.value); };
  const auto can_move = [&](const Summand& summand) {
    return summand.value->type == root->type &&
           !(is_product(summand) && graph.reads_destination(store, summand.value));
  };
  // Two other terms would be added to each other, which is not as written. Products with vectors
  // are cheap to store, and often share a kernel with their sum.
  if (summands.size() <= 2 || std::ranges::count_if(summands, std::not_fn(is_product)) != 1 ||
      root.rank() != Rank::matrix || store.into || !graph.reads_destination(store, root) ||
      !std::ranges::all_of(summands, can_move)) {
    return root;
  }
  const auto other = std::ranges::find_if_not(summands, is_product);
  std::rotate(summands.begin(), other, other + 1);
  const Summand& first = summands.front();
  Expr sum = first.negated ? applied(Function::negate, root->type, {first.value}) : first.value;
  for (const Summand& next : std::span(summands).subspan(1)) {
    sum = applied(next.negated ? Function::subtract : Function::add, root->type, {sum, next.value});
  }
  return sum;
}

std::optional<Expr> flattened(Expr x, Order order) {
  const Expr product = x.is(Operation::product_diagonal) ? x[0] : x;
  if (!core_of(product).is(Operation::product) || (product == x && is_scaling(x))) {
    return std::nullopt;
  }
  const Term term = term_of(product);
  const ElementType precision = core_of(product)->type;
  if (term.is_bare() && term.factors == product->children &&
      precision == product_type(precision, term.factors)) {
    return std::nullopt;
  }
  // What float16 can hold of an intermediate result depends on the brackets.
  const bool bind =
      term.factors.size() > 2 && (order == Order::as_written || precision == ElementType::float16);
  const Expr flat =
      product_of(Operation::product, precision, term.factors, brackets_of(term.depths, bind));
  GraphNode diagonal = x.node();
  diagonal.type = flat->type;
  diagonal.children = {flat};
  return with_coefficients(term, product == x ? flat : x.make(diagonal));
}

}  // namespace lazuli::detail
