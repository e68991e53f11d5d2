#include <lazuli/codegen/passes/import/as_written.hpp>

#include <lazuli/codegen/element/element.cuh>
#include <lazuli/codegen/front/flops.hpp>
#include <lazuli/codegen/passes/lowering/statement.hpp>
#include <lazuli/codegen/target/costs.hpp>

namespace lazuli::detail {
namespace {

double own_flops(const Statement& statement, NodeId id) {
  const TreeNode& node = statement[id];
  const Shape shape = statement.shape_of(id);
  const Shape first = node.child_count > 0 ? statement.shape_of(node.child[0]) : Shape{};
  const auto size = [](Shape of) {
    return static_cast<double>(of.rows) * static_cast<double>(of.cols) *
           static_cast<double>(of.count);
  };
  const auto factorisation = [&](Method method) {
    return flops_of(method, statement[node.child[0]].type, first);
  };
  switch (node.operation) {
    case Operation::apply:
      return size(shape) * static_cast<double>(flops_of(node.function, node.type));
    case Operation::call:
      return size(shape) * (is_complex(node.type) ? 2 : 1);
    case Operation::reduce:
      return size(first) *
             (node.reducer == Reducer::norm ? static_cast<double>(multiply_adds(node.working)) : 1);
    case Operation::product:
      return static_cast<double>(multiply_adds(node.type)) * static_cast<double>(first.cols) *
             size(node.origin == Origin::cut ? *statement.argument<const Shape*>(id) : shape);
    case Operation::batch_product:
      return static_cast<double>(multiply_adds(node.type)) * static_cast<double>(first.cols) *
             size(shape);
    case Operation::batch_inverse:
    case Operation::batch_factor:
      return static_cast<double>(shape.count) *
             factorisation(node.operation == Operation::batch_factor ? Method::cholesky
                                                                     : Method::lu);
    case Operation::transform:
      return flops_of(node.transform, *statement.argument<const Signals*>(id));
    case Operation::convolve:
      return static_cast<double>(multiply_adds(node.type)) * size(first) *
             size(statement.shape_of(node.child[1]));
    case Operation::inverse:
      // An inverse takes three times its LU factorisation.
      return node.origin == Origin::solve
                 ? factorisation(first.rows == first.cols ? Method::lu : Method::qr)
                 : 3 * factorisation(Method::lu);
    case Operation::det:
    case Operation::logdet:
      return factorisation(Method::lu);
    default:
      return 0;
  }
}

double flops_under(const Statement& statement, NodeId id) {
  double flops = own_flops(statement, id);
  for (const NodeId child : statement[id].children()) {
    flops += flops_under(statement, child);
  }
  return flops;
}

}  // namespace

Index flops_as_written(Job job) {
  double flops = 0;
  for (std::size_t k = 0; k < job.size(); ++k) {
    const Statement statement(job, k);
    flops += flops_under(statement, statement.schedule().root);
  }
  return device::Convert<Index>::from(flops);
}

}  // namespace lazuli::detail
