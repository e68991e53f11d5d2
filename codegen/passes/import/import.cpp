#include <lazuli/codegen/passes/import/shapes.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

class Importer {
 public:
  Importer(Graph& graph, std::size_t assignment)
      : graph_(graph),
        assignment_(assignment),
        formula_(graph.job[assignment].formula),
        shapes_(shapes_of(graph.job[assignment])) {}

  Store store() {
    const TreeNode& root = formula_.tree[formula_.tree.root];
    if (root.operation == Operation::into) {
      return {assignment_, imported(root.child[0], root),
              wrapper_of(root, shapes_[formula_.tree.root])};
    }
    return {assignment_, imported(formula_.tree.root, {})};
  }

 private:
  template <class T>
  [[nodiscard]] T argument(const TreeNode& node) const {
    return std::get<T>(formula_.arguments[node.slot]);
  }

  Expr imported(NodeId id, const TreeNode& parent) {
    const TreeNode& from = formula_.tree[id];
    const bool is_transposed = from.flip.transposed;
    GraphNode node{.operation = operation_of(from),
                   .type = from.type,
                   .rank = is_transposed ? transposed(from.rank) : from.rank,
                   .shape = is_transposed ? shapes_[id].transposed() : shapes_[id],
                   .working = from.working,
                   .promise = promise_of(from)};
    node.parameter = parameter_of(from, node.shape);
    for (const NodeId child : from.children()) {
      node.children.push_back(imported(child, from));
    }
    if (auto* picking = std::get_if<Picking>(&node.parameter);
        picking != nullptr && std::exchange(picking->is_transposed, false)) {
      node.children.front() = node.children.front().flipped(transposing);
    }
    if (from.origin == Origin::cut && parent.origin != Origin::cut &&
        argument<const Shape*>(from)->size() != node.shape.size()) {
      graph_.note(Rewrite::Kind::part,
                  text("only a ", node.shape, " part of a product is computed"));
    }
    // This promise comes after the flip, which decides the triangle that a solve reads.
    const Expr x = graph_.pool->add(std::move(node)).flipped(from.flip);
    return from.is_definite ? x.promised(Promise::definite) : x;
  }

  // A tree's type cannot hold an axis, which is known only now.
  [[nodiscard]] Operation operation_of(const TreeNode& node) const {
    if (node.operation != Operation::each_line) {
      return node.operation;
    }
    return argument<ReduceTo>(node) == ReduceTo::per_row ? Operation::each_col
                                                         : Operation::each_row;
  }

  static Promise promise_of(const TreeNode& node) {
    if (node.is(MatrixKind::hermitian) ||
        (node.operation == Operation::kept_inverse && node.made.method == Method::cholesky)) {
      return Promise::hermitian;
    }
    return node.is(MatrixKind::symmetric) ? Promise::symmetric : Promise::none;
  }

  [[nodiscard]] Parameter parameter_of(const TreeNode& node, Shape shape) const {
    switch (entry_of(node.operation).parameter) {
      case ParameterRule::load:
        return graph_.aliases->load_of(assignment_, *argument<const Region*>(node));
      case ParameterRule::number:
        return GivenNumber{{assignment_, node.slot},
                           first_slot_like(graph_.job, argument<Number>(node)),
                           argument<Number>(node) == 0.0,
                           is_positive(argument<Number>(node)),
                           is_negative(argument<Number>(node)),
                           bits_of(node, formula_),
                           weight_of(node, formula_),
                           simple_exponent(node, formula_)};
      case ParameterRule::generator:
        return node.generator;
      case ParameterRule::function:
        return node.function;
      case ParameterRule::user:
        return node.user;
      case ParameterRule::window:
        return *argument<const Window*>(node);
      case ParameterRule::wrapper:
        return wrapper_of(node, shape);
      case ParameterRule::reduction:
        return Reduction{node.reducer, argument<ReduceTo>(node)};
      case ParameterRule::brackets:
        return Brackets{{0}};
      case ParameterRule::signals:
        return Spectrum{node.transform, *argument<const Signals*>(node)};
      case ParameterRule::method:
        return node.made.method;
      case ParameterRule::piece:
        return node.made;
      case ParameterRule::triangle:
        return argument<Triangle>(node);
      case ParameterRule::own:
        return with_own_parameter<Parameter>(formula_, node, [](const auto& own) { return own; });
      case ParameterRule::none:
        break;
    }
    return {};
  }

  [[nodiscard]] Wrapper wrapper_of(const TreeNode& node, Shape shape) const {
    if (node.kind.scheme == StorageScheme::sparse) {
      const SparseOperand& sparse = *argument<const SparseOperand*>(node);
      return {node.kind,
              {shape},
              {first_slot_like(graph_.job, sparse), row_major, sparse.matrix->sparsity()}};
    }
    Wrapper wrapper{node.kind, *argument<const BandShape*>(node)};
    wrapper.form.shape = shape;
    return wrapper;
  }

  Graph& graph_;
  std::size_t assignment_;
  const Formula& formula_;
  std::vector<Shape> shapes_;
};

}  // namespace

Graph import_job(Job job) {
  Graph graph{job};
  for (std::size_t k = 0; k < job.size(); ++k) {
    if (!job[k].destination->shape().empty()) {
      graph.stores.emplace_back(Importer(graph, k).store()).lifetime = job[k].lifetime;
    }
  }
  return graph;
}

}  // namespace lazuli::detail
