// The nodes of a graph. They never change, and equal ones are the same node, so comparing two
// values is comparing two pointers. These operations are the passes' own:
//
//   constant       Every element is the parameter.
//   tap_sum        A convolve2 with so few taps that a loop sums them.
//   factorise      The factors of its child. An inverse, a piece or a pivot_term reads them.
//   inverse_root   inv(L), where its child is the inverse of L*L'.
//   pivot_term     What each pivot gives to the kind of determinant that the parameter names.
//   matmul         A product of two factors, whose order is settled. With an inverse it is a solve.
//   outer_product  A shallow matmul of two arrays, which a loop computes.
//   pairwise       A loop computes it from each row of one array and each of another: their dot
//                  product if the parameter is `multiply`, and else their squared distance.
//   sampled        The same for single elements, in a formula that a sparse matrix masks.
//   substitution   Solves for its first child. The others are a sparse triangle's diagonal, and its
//                  entries if it has any.
//   tiled_product  A matmul whose kernel computes its factors, and the elementwise work on it.
//   product_call   A matmul that one call computes, with what its ProductTerm takes in.
//   streamed       What the rows of a matrix give that is never stored. Its children are the
//                  matrix's formula, the two factors of the product in that, each with its lines
//                  in rows, and perhaps a second factor.
//   streamed_element  Stands for the product in such a formula.
//   band_storage   The diagonals of a formula of bands, each in a row.
//   thin_qr        The thin Q of its child, above R.
//   reflected      The R of its first child, beside Q' times the second, if there is one.
//   stored         Its child, in memory. Whatever lies between two of these is one group.
//   side_by_side   The members of a batch as one wide matrix, which as_members cuts up again.
//   nonzeros       The elements that a band stores.
#pragma once

#include <lazuli/codegen/graph/parameters.hpp>

#include <deque>
#include <map>
#include <unordered_set>

namespace lazuli::detail {

struct GraphNode;
class NodePool;

// The positions outside which a matrix is zero.
struct Support {
  std::vector<SparseRows> patterns = {};  // the largest first
  std::optional<Bandwidth> band = {};

  [[nodiscard]] Support flipped(Flip flip) const;
  [[nodiscard]] Support joined(const Support& other) const;
  // It has at most so many.
  [[nodiscard]] Index entries(Shape shape) const;

  bool operator==(const Support&) const = default;
};

// What is known of a matrix, though its elements are not.
enum class Promise : std::uint8_t { none, symmetric, hermitian, definite };

// A node's value, perhaps transposed or conjugated. A flip sinks as far as it can, so that it ends
// on what is stored, where BLAS and the kernels get it for nothing.
class Expr {
 public:
  explicit Expr(const GraphNode& node, Flip flip = {}) : node_(&node), flip_(flip) {}

  // The node's own members know nothing of the flip.
  const GraphNode* operator->() const { return node_; }
  [[nodiscard]] const GraphNode& node() const { return *node_; }
  [[nodiscard]] Flip flip() const { return flip_; }
  [[nodiscard]] Expr operator[](std::size_t child) const;
  template <class P>
  [[nodiscard]] const P& get() const;

  [[nodiscard]] bool is(Operation operation) const;
  [[nodiscard]] bool is(Function function) const;
  [[nodiscard]] bool is(Role role) const;
  [[nodiscard]] bool is_sum() const { return is(Function::add) || is(Function::subtract); }

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] Rank rank() const;
  [[nodiscard]] std::optional<Bandwidth> band() const;
  [[nodiscard]] std::optional<Triangle> triangle() const;
  [[nodiscard]] std::optional<Support> support() const;

  [[nodiscard]] Expr unflipped() const { return Expr(*node_); }
  [[nodiscard]] Expr flipped(Flip by) const;
  [[nodiscard]] Expr promised(Promise promise) const;
  [[nodiscard]] Expr with_serial(std::size_t serial) const;
  [[nodiscard]] Expr with_children(std::vector<Expr> children) const;
  // `other` has the value of the node. It gets this flip and the node's promise.
  [[nodiscard]] Expr replaced_by(Expr other) const;
  // Another node in the same pool.
  [[nodiscard]] Expr make(GraphNode node) const;

  bool operator==(const Expr&) const = default;
  // The order in which they were made.
  std::strong_ordering operator<=>(const Expr& other) const;

 private:
  const GraphNode* node_;
  Flip flip_;
};

// What follows from a node's operation and its children's facts.
struct Facts {
  FactorKind kind = FactorKind::dense;
  std::optional<Bandwidth> band = {};  // if it is elementwise work on bands and diagonal matrices
  std::optional<Triangle> triangle = {};  // if it is made of such triangles and diagonal matrices
  std::optional<Support> support = {};
  bool reads_sparse = false;       // it is elementwise work on a sparse matrix
  bool is_formula = false;         // a loop can compute its elements one by one
  bool ends_in_reduction = false;  // it is one, or elementwise work on the results of one
};

struct GraphNode {
  Operation operation;
  ElementType type;
  Rank rank;
  Shape shape;
  std::vector<Expr> children = {};
  Parameter parameter = {};
  ElementType working{};  // what a function or a reduction computes in
  Promise promise = Promise::none;
  std::size_t serial = 0;  // tells equal values apart, where each has to be computed by itself

  // The pool fills in the rest.
  Facts facts = {};
  std::size_t id = 0;
  std::size_t value_id = 0;  // the same, except that equal numbers share the first one's
  NodePool* pool = nullptr;
  mutable std::array<const GraphNode*, all_flips.size()> sunk =
      {};  // itself, under each flip that sinks
};

// Of nodes with one value, it keeps the first that it is given. So a + b may come back as b + a.
class NodePool {
 public:
  NodePool() = default;
  NodePool(const NodePool&) = delete;
  NodePool& operator=(const NodePool&) = delete;
  ~NodePool() = default;

  Expr add(GraphNode node);

 private:
  struct Hash {
    std::size_t operator()(const GraphNode* node) const;
  };
  struct SameValue {
    bool operator()(const GraphNode* a, const GraphNode* b) const;
  };

  std::deque<GraphNode> nodes_;
  std::unordered_set<const GraphNode*, Hash, SameValue> known_;
  std::map<std::tuple<Slot, Operation, ElementType>, std::size_t> numbers_;
};

template <class P>
const P& Expr::get() const {
  return std::get<P>(node_->parameter);
}

}  // namespace lazuli::detail
