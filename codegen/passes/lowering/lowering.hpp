// Walks a schedule and plans each of its routines. Where run-time facts rule a routine out, the
// same nodes are planned as an elementwise pass, which can compute anything as written.
#pragma once

#include <lazuli/codegen/passes/lowering/numbering.hpp>
#include <lazuli/codegen/passes/lowering/shared_work.hpp>
#include <lazuli/codegen/routines/blas/product.hpp>
#include <lazuli/codegen/routines/solver/solve.hpp>
#include <lazuli/codegen/steps/loop_builder.hpp>
#include <lazuli/codegen/steps/source.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

#include <set>

namespace lazuli::detail {

class Lowering {
 public:
  // Values with the `kept` keys are computed once, and go to `shared`.
  Lowering(const Statement& statement, Numbering& numbering, const std::set<Key>& kept,
           SharedWork& shared, PlanData& plan)
      : statement_(statement), numbering_(numbering), kept_(kept), shared_(shared), plan_(plan) {}

  void compute(NodeId id, const ArrayRef& target);

 private:
  struct Multiplication;
  // A solve's right side, which is computed in the array that the solve then works in.
  using Pending = std::shared_ptr<const Multiplication>;

  // A factor that is stored only if its product needs that.
  struct Multiplicand {
    Shape shape;
    ElementType type;
    std::variant<NodeId, ArrayRef, Emit, Inverse, Pending>
        source;  // of a diagonal one, an Emit of that
    FactorKind structure = FactorKind::dense;
    bool divides = false;  // the Emit gives the reciprocals
  };

  // alpha*a*b
  struct Multiplication {
    Coefficient alpha;
    Multiplicand a;
    Multiplicand b;
    ElementType type;
    std::optional<Symmetry> symmetry = {};  // of the result
    std::optional<Symmetry> halves = {};    // the same, if that is because a is a flip of b

    [[nodiscard]] Shape shape() const { return {a.shape.rows, b.shape.cols}; }
    // How many columns or rows the factor on this side multiplies.
    [[nodiscard]] Index size_beside(Side side) const {
      return side == Side::left ? b.shape.cols : a.shape.rows;
    }
    [[nodiscard]] bool is_solve() const {
      return a.structure == FactorKind::inverse || b.structure == FactorKind::inverse;
    }
    [[nodiscard]] bool is_scaling() const {
      return !is_solve() && (is_diagonal(a.structure) || is_diagonal(b.structure));
    }
    // Of a solve; the left one, if there are two.
    [[nodiscard]] const Inverse& inverse() const {
      return std::get<Inverse>((a.structure == FactorKind::inverse ? a : b).source);
    }
  };

  // Leaves a product's target so that what is added is beta times its contents, and returns beta.
  using Addend = std::function<Coefficient()>;

  struct Chain {
    std::span<const Link> links;
    ChainOrder order;
    ElementType precision;

    [[nodiscard]] std::span<const Link> run(std::size_t first, std::size_t last) const {
      return links.subspan(first, last - first + 1);
    }
  };

  Keys keys_of(NodeId id) { return numbering_.keys_of(statement_, id); }
  [[nodiscard]] bool is_kept(const Keys& keys) const { return kept_.contains(keys.up_to_flips()); }

  // lowering.cpp
  ArrayRef stored(NodeId id, ElementType type, std::optional<ArrayRef>& spare);
  ArrayRef stored(NodeId id);
  ArrayRef newly_stored(NodeId id, ElementType type, std::optional<ArrayRef>& spare);
  std::optional<ArrayRef> found_again(const Keys& keys, ElementType type);
  ArrayRef viewed(NodeId view, ArrayRef child);
  ArrayRef room_for(ElementType type, Shape shape, std::optional<ArrayRef>& spare);
  [[nodiscard]] std::optional<ArrayRef> spare_room(const ArrayRef& target) const;
  void compute_unflipped(NodeId id, const ArrayRef& target);
  void compute_stack(NodeId id, const ArrayRef& target);
  void compute_sum(NodeId id, const ArrayRef& target);

  // lower_elementwise.cpp
  void compute_in_one_pass(NodeId id, const ArrayRef& target, Label label,
                           std::optional<ArrayRef> spare);
  Value emit(NodeId id, LoopBuilder& loop);
  Value emit_term(NodeId id, LoopBuilder& loop);
  Value unless_dropped(const Term& term, ElementType type, Value value, LoopBuilder& loop);
  Value emit_as_written(NodeId id, LoopBuilder& loop);
  bool accumulates(NodeId id, const LoopBuilder& loop);
  Value emit_stored(NodeId id, LoopBuilder& loop);
  Value emit_pointwise(NodeId id, LoopBuilder& loop);
  std::optional<Value> emit_simple_power(NodeId id, LoopBuilder& loop);

  // lower_reduction.cpp
  Value emit_reduction(NodeId id, LoopBuilder& loop);
  Value emit_reduction(NodeId id, Reducer reducer, double weight, LoopBuilder& loop);
  Value emit_mean(NodeId id, LoopBuilder& loop);
  Value emit_fold(const Fold& fold, LoopBuilder& loop);

  // lower_product.cpp
  void compute_product(NodeId id, const ArrayRef& target);
  Coefficient prepare_addend(NodeId id, const ArrayRef& target);
  bool needs_a_pass(NodeId term, const ArrayRef& target, Beta old);
  ArrayRef placed(const Multiplicand& factor);
  Product placed(const Multiplication& product);
  Value emit_product(NodeId id, LoopBuilder& loop);
  Value emit_product_diagonal(NodeId id, LoopBuilder& loop);
  Value with_coefficients(NodeId term, const Coefficient& alpha, Value value, LoopBuilder& loop);

  // lower_chain.cpp
  const Multiplication& last_multiplication(NodeId id, Wanted wanted = Wanted::whole);
  Multiplication multiplication(const Chain& chain, std::size_t first, std::size_t last);
  std::optional<Multiplicand> kept_product(const Chain& chain, std::size_t first, std::size_t last,
                                           ElementType type);
  [[nodiscard]] ElementType type_of(const Chain& chain, std::size_t first, std::size_t last) const;
  Keys unscaled_keys_of(std::span<const Link> run);
  Multiplicand inner_result(const Multiplication& product);

  // lower_wrapper.cpp
  StructuredRef structured(NodeId wrapper);
  std::pair<ArrayRef, Triangular> storage_of(NodeId wrapper);
  Value emit_wrapper(NodeId id, LoopBuilder& loop);

  // lower_nonzeros.cpp
  StructuredRef compacted(NodeId id);
  StructuredRef stored_band(NodeId id);
  std::optional<Value> emit_over_nonzeros(NodeId reduction, Reducer reducer, double weight,
                                          LoopBuilder& loop);

  // lower_structure.cpp
  static std::optional<NodeId> node_on(Side side, const Multiplication& product);
  [[nodiscard]] bool is_read_as_stored(Side side, const Multiplication& product) const;
  [[nodiscard]] std::optional<Side> side_read_as_stored(const Multiplication& product) const;
  [[nodiscard]] std::optional<Side> wrapped_side(const Multiplication& product) const;
  ArrayRef neighbour(Side side, const Multiplication& product, ElementType type);
  [[nodiscard]] bool wants_syrk(const Multiplication& product, Beta old) const;
  [[nodiscard]] bool wants_split(const Multiplication& product) const;
  static std::optional<Symmetry> symmetry_between(const Keys& a, const Keys& b);
  void multiply_as_stored(Side side, const Multiplication& product, const ArrayRef& target,
                          const Addend& addend = {});
  void multiply_wrapped(Side side, const Multiplication& product, const ArrayRef& target);
  void multiply(const Multiplication& product, const ArrayRef& target, const Addend& addend = {});
  const Multiplication* plain_multiplication(NodeId id);
  std::optional<Symmetry> symmetry_of_sum(NodeId id);
  bool try_rank_2k(NodeId id, const ArrayRef& target);

  // lower_triangle.cpp
  void compute_triangle(NodeId id, const ArrayRef& target);
  std::optional<Coefficient> multiple_of(const ArrayRef& target, NodeId id);
  bool try_rank_k(NodeId id, const ArrayRef& target);

  // lower_solve.cpp
  Factors triangular_factors(NodeId matrix);
  Factors new_factors(NodeId matrix, Method method, std::optional<ArrayRef>& spare);
  Inverse factored(NodeId matrix, Method method, Need need);
  Factors& kept_factors(NodeId id, Method method);
  Inverse inverse_at(NodeId id, Root root);
  void fill_right_side(const Multiplicand& side, const Factors& factors, const ArrayRef& work);
  ArrayRef solved(const Multiplication& product, const std::optional<ArrayRef>& room);
  ArrayRef formed(const Multiplicand& inverse, const std::optional<ArrayRef>& room);

  // lower_decomposition.cpp
  Value emit_piece(NodeId id, LoopBuilder& loop);
  void compute_orthogonal_factor(NodeId id, const ArrayRef& target);
  Method method_for_determinant(NodeId matrix);
  Value emit_determinant(NodeId id, LoopBuilder& loop);

  // lower_batch.cpp
  void compute_batch(NodeId id, const ArrayRef& target);
  void solve_members(NodeId inverse, Flip flip, const std::optional<ArrayRef>& b,
                     const ArrayRef& target);
  void multiply_members(NodeId id, const ArrayRef& target);
  void multiply_side_by_side(NodeId matrix, Side side, const ArrayRef& b, const ArrayRef& target);
  Fold fold_of_members(NodeId reduction, Reducer reducer);

  // lower_thin.cpp
  Source source(const Multiplicand& factor);
  [[nodiscard]] bool wants_thin(const Multiplication& product) const;
  bool try_thin(const Multiplication& product, const ArrayRef& target, const Addend& addend);

  // lower_epilogue.cpp
  bool try_epilogue(NodeId id, const ArrayRef& target);

  // lower_transform.cpp
  Source source(NodeId id);
  Value emit_transform(NodeId id, LoopBuilder& loop);
  std::optional<Value> emit_power_spectrum(NodeId id, LoopBuilder& loop);
  void compute_shift(NodeId id, const ArrayRef& target);
  void compute_convolution(NodeId id, const ArrayRef& target);

  // lower_diagonal.cpp
  Multiplicand multiplicand(NodeId id, Root root = Root::whole);
  ArrayRef stored_diagonal(NodeId id);
  static Multiplicand identity(Index order, ElementType type);
  static Value emit_diagonal(const Multiplicand& factor, LoopBuilder& loop);
  static Value emit_diagonal_matrix(const Multiplicand& factor, LoopBuilder& loop);
  Multiplicand scaled(const Multiplication& product);
  Fold diagonal_fold(const Multiplication& product, Shape result);

  // lower_vector_product.cpp
  std::optional<std::string_view> reason_to_fuse_outer(NodeId term,
                                                       std::optional<Triangle> only = {});
  [[nodiscard]] std::optional<std::string_view> reason_to_fold(const Multiplication& product) const;
  [[nodiscard]] std::optional<std::string_view> reason_to_fold_into(const LoopBuilder& loop,
                                                                    const Multiplication& product);
  Fold fold_of(const Multiplication& product, std::string_view reason);
  Value emit_outer(const Multiplication& product, LoopBuilder& loop);
  Value emit(const Multiplicand& factor, LoopBuilder& loop);
  [[nodiscard]] bool is_formula(const Multiplicand& factor) const;

  const Statement& statement_;
  Numbering& numbering_;
  const std::set<Key>& kept_;
  SharedWork& shared_;
  PlanData& plan_;
  // So that an attempt which is given up wastes nothing that it has computed.
  std::map<NodeId, ArrayRef> stored_;
  std::map<NodeId, Multiplication> last_multiplications_;
  std::map<NodeId, Source> transforms_;
  std::set<NodeId> factored_;
};

}  // namespace lazuli::detail
