#include <lazuli/codegen/front/flops.hpp>
#include <lazuli/codegen/passes/import/shapes.hpp>

namespace lazuli::detail {
namespace {

double elements_of(Shape shape) {
  return static_cast<double>(shape.rows) * static_cast<double>(shape.cols) *
         static_cast<double>(shape.count);
}

double own_flops(const Formula& formula, std::span<const Shape> shapes, NodeId id) {
  const TreeNode& node = formula.tree[id];
  const Shape shape = shapes[id];
  const Shape first = shapes[node.child[0]];
  const auto multiply_add = static_cast<double>(multiply_adds(node.type));
  const auto factorisation = [&](Method method) {
    return flops_of(method, formula.tree[node.child[0]].type, first);
  };
  switch (entry_of(node.operation).cost) {
    case CostRule::function:
      return elements_of(shape) * static_cast<double>(flops_of(node.function, node.type));
    case CostRule::per_element:
      return elements_of(shape) * (is_complex(node.type) ? 2 : 1);
    case CostRule::reduction:
      return elements_of(first) *
             static_cast<double>(node.reducer == Reducer::norm ? multiply_adds(node.working) : 1);
    case CostRule::product:
      return multiply_add * static_cast<double>(first.cols) *
             elements_of(node.origin == Origin::cut
                             ? *std::get<const Shape*>(formula.arguments[node.slot])
                             : shape);
    case CostRule::distances:
      return 3 * elements_of(shape) * static_cast<double>(first.cols);
    case CostRule::transform:
      return flops_of(node.transform, *std::get<const Signals*>(formula.arguments[node.slot]));
    case CostRule::convolution:
      return multiply_add * elements_of(first) * elements_of(shapes[node.child[1]]);
    case CostRule::inverse:  // which takes three times its LU factorisation
      return node.origin == Origin::solve
                 ? factorisation(first.rows == first.cols ? Method::lu : Method::qr)
                 : 3 * factorisation(Method::lu);
    case CostRule::lu:
      return factorisation(Method::lu);
    case CostRule::batch_lu:
      return static_cast<double>(shape.count) * factorisation(Method::lu);
    case CostRule::batch_chol:
      return static_cast<double>(shape.count) * factorisation(Method::cholesky);
    case CostRule::none:
      break;
  }
  return 0;
}

double flops_under(const Formula& formula, std::span<const Shape> shapes, NodeId id) {
  double flops = own_flops(formula, shapes, id);
  for (const NodeId child : formula.tree[id].children()) {
    flops += flops_under(formula, shapes, child);
  }
  return flops;
}

}  // namespace

double flops_as_written(Job job) {
  double flops = 0;
  for (const Assignment& assignment : job) {
    flops += flops_under(assignment.formula, shapes_of(assignment), assignment.formula.tree.root);
  }
  return flops;
}

}  // namespace lazuli::detail
