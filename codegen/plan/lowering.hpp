// Walks a schedule and plans each of its routines. Where run-time facts rule a routine out, the
// same nodes are planned as an elementwise pass, which can compute anything as written.
#pragma once

#include <lazuli/codegen/plan/chain.hpp>
#include <lazuli/codegen/plan/open_pass.hpp>
#include <lazuli/codegen/plan/product.hpp>
#include <lazuli/codegen/plan/statement.hpp>

namespace lazuli::detail {

class Lowering {
 public:
  Lowering(const Statement& statement, PlanData& plan) : statement_(statement), plan_(plan) {}

  void compute(NodeId id, const Place& target);

 private:
  // A factor that is stored only if its product needs that.
  struct Multiplicand {
    Shape shape;
    ElementType type;
    std::variant<NodeId, Place, Emit> source;  // unless it is dense, an Emit of its diagonal
    Structure structure = Structure::dense;
  };

  // alpha*a*b
  struct Multiplication {
    Coefficient alpha;
    Multiplicand a;
    Multiplicand b;
    ElementType type;

    [[nodiscard]] Shape shape() const { return {a.shape.rows, b.shape.cols}; }
    [[nodiscard]] bool is_scaling() const {
      return a.structure != Structure::dense || b.structure != Structure::dense;
    }
  };

  // lowering.cpp
  Place stored(NodeId id, ElementType type, std::optional<Place>& spare);
  Place stored(NodeId id);
  Place newly_stored(NodeId id, ElementType type, std::optional<Place>& spare);
  Place viewed(NodeId view, Place child);
  Place room_for(ElementType type, Shape shape, std::optional<Place>& spare);
  [[nodiscard]] std::optional<Place> spare_room(const Place& target) const;
  void compute_unflipped(NodeId id, const Place& target);
  void compute_stack(NodeId id, const Place& target);
  void compute_sum(NodeId id, const Place& target);

  // lower_elementwise.cpp
  void compute_in_one_pass(NodeId id, const Place& target, Label label, std::optional<Place> spare);
  Value emit(NodeId id, OpenPass& pass);
  Value emit_term(NodeId id, OpenPass& pass);
  Value unless_dropped(const Term& term, ElementType type, Value value, OpenPass& pass);
  Value emit_as_written(NodeId id, OpenPass& pass);
  Value emit_stored(NodeId id, OpenPass& pass);
  Value emit_pointwise(NodeId id, OpenPass& pass);
  Value emit_reduction(NodeId id, OpenPass& pass);
  Value emit_fold(const Fold& fold, OpenPass& pass);
  Place stored_fold(const Fold& fold);

  // lower_product.cpp
  void compute_product(NodeId id, const Place& target);
  Coefficient prepare_addend(NodeId id, const Place& target);
  const Multiplication& last_multiplication(NodeId id, Wanted wanted = Wanted::whole);
  std::pair<std::vector<Multiplicand>, std::vector<Link>> chain_of(const Term& term);
  Multiplicand multiplicand(const Factor& factor, const Term& term);
  Multiplicand inner_result(const Multiplication& product);
  Place placed(const Multiplicand& factor);
  Product placed(const Multiplication& product);
  Value emit_product(NodeId id, OpenPass& pass);
  Value emit_product_diagonal(NodeId id, OpenPass& pass);
  Value with_coefficients(NodeId term, const Coefficient& alpha, Value value, OpenPass& pass);

  // lower_diagonal.cpp
  Multiplicand multiplicand(NodeId id);
  static Value emit_diagonal_matrix(const Multiplicand& factor, OpenPass& pass);
  Multiplicand scaled(const Multiplication& product);
  Fold diagonal_fold(const Multiplication& product, Shape result);

  // lower_vector_product.cpp
  [[nodiscard]] std::optional<std::string_view> reason_to_fuse_outer(const Term& term) const;
  [[nodiscard]] std::optional<std::string_view> reason_to_fold(const Multiplication& product) const;
  [[nodiscard]] std::optional<std::string_view> reason_to_fold_into(const OpenPass& pass,
                                                                    const Multiplication& product);
  Fold fold_of(const Multiplication& product, std::string_view reason);
  Value emit_outer(const Multiplication& product, OpenPass& pass);
  Value emit(const Multiplicand& factor, OpenPass& pass);
  [[nodiscard]] bool is_formula(const Multiplicand& factor) const;
  [[nodiscard]] bool is_packed(const Multiplicand& factor) const;

  const Statement& statement_;
  PlanData& plan_;
  // So that an attempt which is given up wastes nothing that it has computed.
  std::map<NodeId, Place> stored_;
  std::map<NodeId, Multiplication> last_multiplications_;
};

}  // namespace lazuli::detail
