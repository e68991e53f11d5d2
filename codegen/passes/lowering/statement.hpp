// One assignment's schedule with its run-time facts: shapes, places, and each term's coefficients.
#pragma once

#include <lazuli/codegen/front/coefficient.hpp>
#include <lazuli/codegen/steps/array_ref.hpp>

#include <vector>

namespace lazuli::detail {

struct Factor {
  NodeId node;
  int depth;  // in the written tree, of the multiplication on its left
};

// sign * numbers * scalars * factors
struct Term {
  std::vector<Factor> factors;
  std::vector<NodeId> numbers;  // innermost first
  std::vector<NodeId> scalars;  // in device memory, so their values are unknown; innermost first
  bool negated = false;
  // The sign and the numbers as one, unless that could overflow or underflow.
  std::optional<Coefficient> merged;

  // The numbers, then the scalars.
  [[nodiscard]] std::vector<NodeId> coefficients() const;
};

class Statement {
 public:
  Statement(Job job, std::size_t assignment);

  [[nodiscard]] FlatTree schedule() const { return {nodes_, root_}; }
  [[nodiscard]] const TreeNode& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] const TreeNode& root() const { return nodes_[root_]; }
  // Parents first. A product stands for all the products and coefficients directly under it.
  [[nodiscard]] std::vector<NodeId> nodes_in_use() const;
  [[nodiscard]] const Formula& formula() const { return job_[assignment_].formula; }
  [[nodiscard]] Device device() const { return job_[assignment_].destination->device(); }
  [[nodiscard]] std::size_t assignment() const { return assignment_; }
  [[nodiscard]] bool is_fused_with_others() const { return job_.size() > 1; }

  template <class T>
  [[nodiscard]] T argument(NodeId id) const {
    return argument_at<T>(job_, {assignment_, nodes_[id].slot});
  }

  // After the node's flip.
  [[nodiscard]] Shape shape_of(NodeId id) const { return shapes_[id]; }
  [[nodiscard]] Shape unflipped_shape_of(NodeId id) const;
  [[nodiscard]] ArrayRef destination() const;
  // Of the destination, if that is a wrapper.
  [[nodiscard]] std::optional<MatrixKind> written_fill() const;
  // Before the node's flip.
  [[nodiscard]] ArrayRef operand(NodeId id) const;
  [[nodiscard]] bool reads_destination(NodeId id) const;

  [[nodiscard]] Slot first_equal_sparse(NodeId id) const;
  [[nodiscard]] ReduceTo keep_of(NodeId reduction) const;
  // Before its flip.
  [[nodiscard]] BandShape form_of(NodeId wrapper) const;
  // The band that has all its nonzeros, if it is elementwise work on bands and diagonal matrices.
  [[nodiscard]] std::optional<BandShape> band_of(NodeId id) const;
  // Whether it is a Sparse, a band, or such work that leaves the band narrow.
  [[nodiscard]] bool is_mostly_zeros(NodeId id) const;
  // Whether it is such a matrix or a packed one, or elementwise work on one.
  [[nodiscard]] bool holds_compact_matrix(NodeId id) const;
  // About what share of its elements a product multiplies by.
  [[nodiscard]] double density_of(NodeId id) const;
  // Where its nonzeros lie, if it is made of triangles of one kind and of diagonal matrices.
  [[nodiscard]] std::optional<Triangle> triangle_of(NodeId id) const;

  [[nodiscard]] Term term_of(NodeId id) const;
  // With the coefficients inside its products of batches too. They serve only to drop it.
  [[nodiscard]] Term term_with_members(NodeId id) const;
  [[nodiscard]] Coefficient number(NodeId id) const;
  [[nodiscard]] Coefficient first_equal_number(NodeId id) const;
  // Whether it has a coefficient of 0, or is a sum over nothing.
  [[nodiscard]] bool vanishes(const Term& term) const;

  // For rewrites: these make nodes, and then one takes the place of an old node of the same value.
  NodeId add(const TreeNode& node, Shape shape);
  NodeId clone(NodeId id);
  void replace(NodeId old, NodeId by);

 private:
  [[nodiscard]] ArrayRef place_of(const Region& region, Address address) const;
  void collect(NodeId id, int depth, Term& term) const;

  Job job_;
  std::size_t assignment_;
  std::vector<TreeNode> nodes_;
  NodeId root_;
  std::optional<NodeId> into_;  // the node above the root
  std::vector<Shape> shapes_;
};

}  // namespace lazuli::detail
