#include <lazuli/codegen/passes/import/shapes.hpp>

namespace lazuli::detail {
namespace {

class Shapes {
 public:
  explicit Shapes(const Formula& formula) : formula_(formula), shapes_(formula.tree.nodes.size()) {}

  std::vector<Shape> given(Shape result) && {
    rise(formula_.tree.root);
    settle(formula_.tree.root, result);
    return std::move(shapes_);
  }

 private:
  template <class T>
  [[nodiscard]] T argument(const TreeNode& node) const {
    return std::get<T>(formula_.arguments[node.slot]);
  }

  [[nodiscard]] bool is_batch(NodeId id) const { return formula_.tree[id].rank == Rank::batch; }

  void rise(NodeId id) {
    const TreeNode& node = formula_.tree[id];
    for (const NodeId child : node.children()) {
      rise(child);
    }
    shapes_[id] = node.flip.transposed ? unflipped(node).transposed() : unflipped(node);
  }

  [[nodiscard]] Shape unflipped(const TreeNode& node) const {
    if (node.rank == Rank::scalar) {
      return {1, 1};
    }
    const Shape a = shapes_[node.child[0]];
    const Shape b = shapes_[node.child[1]];
    switch (entry_of(node.operation).shape) {
      case ShapeRule::operand:
        return argument<const Region*>(node)->shape();
      case ShapeRule::scalar:
        return {1, 1};
      case ShapeRule::given:
      case ShapeRule::entries:
        return *argument<const Shape*>(node);
      case ShapeRule::window:
        return argument<const Window*>(node)->onto({a}).shape;
      case ShapeRule::inverse:
        return a.transposed();
      case ShapeRule::diagonal:
        return {a.size(), a.size()};
      case ShapeRule::own:
        return own_shape(node);
      case ShapeRule::first:
      case ShapeRule::scattered:
        return a;
      case ShapeRule::each_row:
        return spread_shape(per_col, a);
      case ShapeRule::each_col:
        return spread_shape(per_row, a);
      case ShapeRule::each_line:
        return spread_shape(argument<ReduceTo>(node) == ReduceTo::per_row ? per_row : per_col, a);
      case ShapeRule::each_member:
        return {any_size, any_size, a.size()};
      case ShapeRule::reduced:
        if (argument<ReduceTo>(node) == ReduceTo::scalar) {
          return {a.count, 1};
        }
        return {argument<ReduceTo>(node) == ReduceTo::per_row ? a.rows : a.cols, 1, a.count};
      case ShapeRule::product:
        return {product_shape(a, b).rows, product_shape(a, b).cols,
                is_batch(node.child[0]) ? a.count : b.count};
      case ShapeRule::hstack:
        return {a.completed_by(b).rows, a.cols + b.cols};
      case ShapeRule::vstack:
        return {a.rows + b.rows, a.completed_by(b).cols};
      case ShapeRule::wrapped:
        return node.kind.scheme == StorageScheme::sparse
                   ? argument<const SparseOperand*>(node)->matrix->sparsity().shape
                   : argument<const BandShape*>(node)->shape;
      case ShapeRule::transformed:
        return argument<const Signals*>(node)->given_by(node.transform);
      case ShapeRule::convolved: {
        // A transposed node has its new rank already.
        const bool is_row = (node.rank == Rank::row) != node.flip.transposed;
        return vector_shape(is_row ? Rank::row : Rank::column, convolved_size(a.size(), b.size()));
      }
      case ShapeRule::packed:
        return {packed_size(a.rows), 1};
      case ShapeRule::common:
        break;
    }
    return shared_by_children(node);
  }

  [[nodiscard]] Shape own_shape(const TreeNode& node) const {
    return with_own_parameter<Shape>(formula_, node, [](const auto& own) { return own.shape; });
  }

  [[nodiscard]] Shape shared_by_children(const TreeNode& node) const {
    Shape shape{any_size, any_size};
    for (const NodeId child : node.children()) {
      if (formula_.tree[child].rank != Rank::scalar) {
        shape = shape.completed_by(shapes_[child]);
        shape.count = is_batch(child) ? shapes_[child].count : shape.count;
      }
    }
    return shape;
  }

  void settle(NodeId id, Shape wanted) {
    const TreeNode& node = formula_.tree[id];
    shapes_[id] = shapes_[id].completed_by(wanted);
    const Shape own = node.flip.transposed ? shapes_[id].transposed() : shapes_[id];
    if (entry_of(node.operation).shape == ShapeRule::product) {
      const Index inner = inner_size(shapes_[node.child[0]], shapes_[node.child[1]]);
      settle(node.child[0], {own.rows, inner});
      settle(node.child[1], {inner, own.cols});
    } else if (entry_of(node.operation).shape == ShapeRule::window) {
      const Window& window = *argument<const Window*>(node);
      settle(node.child[0],
             {window.top + own.rows, window.left + own.cols + window.shear * (own.rows - 1)});
    } else if (entry_of(node.operation).shape == ShapeRule::entries) {
      settle(node.child[1], shapes_[node.child[0]]);
    } else {
      for (const NodeId child : node.children()) {
        settle(child,
               entry_of(node.operation).shape == ShapeRule::scattered ? own_shape(node) : own);
      }
    }
  }

  const Formula& formula_;
  std::vector<Shape> shapes_;
};

}  // namespace

std::vector<Shape> shapes_of(const Assignment& assignment) {
  return Shapes(assignment.formula).given(assignment.destination->shape());
}

}  // namespace lazuli::detail
