// Finds the masks that compare positions, such as a causal one.
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/stream/streamable.hpp>
#include <lazuli/codegen/steps/stage.hpp>

namespace lazuli::detail {
namespace {

// Each is monotonic in any one of its operands, so it keeps order if only one varies along an axis.
constexpr std::array monotonic{Function::negate,        Function::add,
                               Function::subtract,      Function::scale,
                               Function::less,          Function::less_equal,
                               Function::greater,       Function::logical_not,
                               Function::greater_equal, Function::unless_overflow};

// How x varies, if it only rises or only falls along each row and each column.
std::optional<Varying> variation_of(Expr x) {
  if (x.rank() == Rank::scalar) {
    // An infinite one could make NaN of a single position.
    return is_integer(x->type) || is_ordinary_number(x) ? std::optional(Varying{}) : std::nullopt;
  }
  if (x.is(Operation::generate) && x.get<Generator>() == Generator::position) {
    return Varying{.down = true};
  }
  if (x.is(Operation::each_col) || x.is(Operation::each_row)) {
    const bool is_down = x.is(Operation::each_col) != x.flip().transposed;
    return variation_of(x[0]) ? std::optional(Varying{is_down, !is_down}) : std::nullopt;
  }
  const bool keeps_order =
      (x.is(Operation::cast) && x->type != ElementType::boolean) ||
      (x.is(Operation::apply) && std::ranges::count(monotonic, x.get<Function>()) > 0);
  if (!keeps_order) {
    return std::nullopt;
  }
  Varying all;
  for (const Expr child : x->children) {
    const std::optional<Varying> own = variation_of(child);
    if (!own || (own->down && all.down) || (own->across && all.across)) {
      return std::nullopt;
    }
    all = {all.down || own->down, all.across || own->across};
  }
  return all;
}

bool is_array_valued(Expr x) { return x.rank() != Rank::scalar; }

}  // namespace

// f(where(mask, a, b)) = where(mask, f(a), f(b))
std::optional<Expr> with_mask_outermost(Expr formula) {
  const Expr x = formula;
  if (x.is(Function::where) && x[0]->type == ElementType::boolean && is_array_valued(x[0]) &&
      is_array_valued(x[1]) != is_array_valued(x[2]) && variation_of(x[0])) {
    return is_array_valued(x[1])
               ? x
               : x.with_children(
                     {applied(Function::logical_not, ElementType::boolean, {x[0]}), x[2], x[1]});
  }
  if (!x.is(Role::pointwise) || std::ranges::count_if(x->children, is_array_valued) != 1) {
    return std::nullopt;
  }
  const auto inner = with_mask_outermost(*std::ranges::find_if(x->children, is_array_valued));
  if (!inner) {
    return std::nullopt;
  }
  const auto applied_to = [&](Expr side) {
    GraphNode node = x.node();
    *std::ranges::find_if(node.children, is_array_valued) = side;
    node.rank = side.rank();
    node.shape = side.shape();
    return x.make(std::move(node));
  };
  return x.make({Operation::apply,
                 x->type,
                 x.rank(),
                 x.shape(),
                 {(*inner)[0], applied_to((*inner)[1]), applied_to((*inner)[2])},
                 Function::where,
                 x->type});
}

}  // namespace lazuli::detail
