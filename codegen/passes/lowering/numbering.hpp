// Value numbering: formulas that must have the same value get the same key, in whichever statement
// of a job they stand.
#pragma once

#include <lazuli/codegen/passes/lowering/keys.hpp>
#include <lazuli/codegen/passes/lowering/statement.hpp>
#include <lazuli/codegen/passes/order/chain.hpp>

#include <map>

namespace lazuli::detail {

class Numbering {
 public:
  explicit Numbering(Order order) : order_(order) {}

  Keys keys_of(const Statement& statement, NodeId id);
  Keys keys_of(std::span<const Link> factors);

  // A term's factors, as they take part in ordering it.
  std::vector<Link> chain_of(const Statement& statement, const Term& term);
  // How to solve with the matrix at `id`.
  Method method_for(const Statement& statement, NodeId id);

 private:
  using Description = std::vector<Index>;

  template <class Describe>
  Keys keys_from(const Describe& describe);
  Keys new_keys_of(const Statement& statement, NodeId id);
  Keys keys_of_product(const Statement& statement, NodeId id);
  Keys keys_of_inverse(Method method, const Keys& matrix);
  Description describe(const Statement& statement, NodeId id, Flip flip);
  void append_links(const Statement& statement, Link whole, std::vector<Link>& links);
  bool is_semidefinite(const Statement& statement, NodeId id);

  Order order_;
  std::map<Description, Key> keys_;
  std::map<std::pair<std::size_t, NodeId>, Keys> of_nodes_;
};

}  // namespace lazuli::detail
