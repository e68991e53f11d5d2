#include <lazuli/codegen/passes/order/repeats.hpp>

namespace lazuli::detail {
namespace {

class Tally {
 public:
  explicit Tally(std::set<Key>& repeated) : repeated_(repeated) {}

  void count(const Keys& keys) {
    if (!seen_.insert(keys.up_to_flips()).second) {
      repeated_.insert(keys.up_to_flips());
    }
  }

 private:
  std::set<Key> seen_;
  std::set<Key>& repeated_;
};

void count_runs(std::span<const Link> chain, Numbering& numbering, Tally& tally) {
  for (std::size_t first = 0; first < chain.size(); ++first) {
    for (std::size_t size = 2; first + size <= chain.size(); ++size) {
      const auto run = chain.subspan(first, size);
      // Without a dense factor, it would be a diagonal or an explicit inverse.
      if (std::ranges::count(run, FactorKind::dense, &Link::structure) > 0) {
        tally.count(numbering.keys_of(run));
      }
    }
  }
}

}  // namespace

Repeats repeats_in(std::span<const Statement> statements, Numbering& numbering) {
  Repeats repeats;
  Tally values(repeats.values);
  Tally products(repeats.products);
  for (const Statement& statement : statements) {
    for (const NodeId id : statement.nodes_in_use()) {
      if (statement[id].operation == Operation::product) {
        count_runs(numbering.chain_of(statement, statement.term_of(id)), numbering, products);
      } else if (statement[id].operation != Operation::operand) {
        values.count(numbering.keys_of(statement, id));
      }
    }
  }
  return repeats;
}

}  // namespace lazuli::detail
