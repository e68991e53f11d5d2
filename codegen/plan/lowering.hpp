// Walks a schedule and plans each of its routines. Where run-time facts rule a routine out, the
// same nodes are planned as an elementwise pass, which can compute anything as written.
#pragma once

#include <lazuli/codegen/plan/pass_builder.hpp>
#include <lazuli/codegen/plan/product.hpp>
#include <lazuli/codegen/plan/statement.hpp>
#include <lazuli/codegen/plan/steps.hpp>

#include <map>

namespace lazuli::detail {

class Lowering {
 public:
  Lowering(const Statement& statement, PlanData& plan) : statement_(statement), plan_(plan) {}

  void compute(NodeId id, const Place& target);

 private:
  // A pass under construction. Its output may hold one intermediate result until the pass runs.
  struct OpenPass {
    NodeId root;
    std::optional<Place> spare;
    PassBuilder builder = {};
    std::map<NodeId, PassBuilder::Value> values = {};
  };

  // lowering.cpp
  Place stored(NodeId id, std::optional<Place>& spare);
  Place stored(NodeId id);
  Place room_for(ElementType type, Shape shape, std::optional<Place>& spare);
  [[nodiscard]] std::optional<Place> spare_room(const Place& target) const;
  void compute_unflipped(NodeId id, const Place& target);
  void compute_sum(NodeId id, const Place& target);

  // lower_elementwise.cpp
  void compute_in_one_pass(NodeId id, const Place& target, Label label, std::optional<Place> spare);
  PassBuilder::Value emit(NodeId id, OpenPass& pass);
  PassBuilder::Value emit_as_written(NodeId id, OpenPass& pass);
  PassBuilder::Value emit_product(NodeId id, OpenPass& pass);

  // lower_product.cpp
  void compute_product(NodeId id, const Place& target);
  Coefficient prepare_addend(NodeId id, const Place& target);
  Product last_product(const Term& term);
  Place scaled_as_written(const Factor& factor);
  [[nodiscard]] std::optional<std::string_view> reason_to_fuse_outer(const Term& term) const;

  const Statement& statement_;
  PlanData& plan_;
  // So that an attempt which is given up wastes nothing that it has computed.
  std::vector<std::optional<Place>> known_{statement_.schedule().nodes.size()};
};

}  // namespace lazuli::detail
