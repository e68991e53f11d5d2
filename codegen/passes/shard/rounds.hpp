// The order of a rank's stores and exchanges. A round is some stores, and then transfers that
// travel together. Every rank has the same rounds.
//
// What travels lies in a temporary, which the later nodes load. So no later pass can drop or
// reorder an exchange, though the ranks' shapes and plans differ.
#pragma once

#include <lazuli/codegen/passes/shard/cut.hpp>

namespace lazuli::detail::sharding {

class Rounds {
 public:
  // The number of the first round that can compute a value.
  using Moment = std::size_t;

  explicit Rounds(const Graph& global);

  // The first moment at which all the inputs of the value in hand are ready.
  Moment ready = 0;
  // That after the last of the program's own stores, and after the one that a load sees.
  [[nodiscard]] Moment after_last_statement() const { return last_statement_; }
  [[nodiscard]] Moment after_writer_of(const Load& load) const;

  // Its lines along that dimension lie one after another.
  RegionId temporary(Shape shape, ElementType type, Dimension slowest = Dimension::cols);
  [[nodiscard]] Expr load(RegionId temporary, Rank rank) const;
  [[nodiscard]] Store store(Expr value, RegionId temporary,
                            std::optional<Section> lines = {}) const;
  // The store of a value that only its checks need.
  Store discarding(Expr value);
  Expr zeros(Shape shape, ElementType type, Rank rank);

  void begin_statement(std::size_t assignment) { assignment_ = assignment; }
  void end_statement();

  // These two go after all that there is.
  void add(const Store& store);
  void add(std::vector<Transfer> transfers, ExchangePhase phase);
  // These go into the first round that is late enough.
  void exchange(std::vector<Store> stores, std::vector<Transfer> transfers);

  void note(Rewrite::Kind kind, std::string detail) { local_.note(kind, std::move(detail)); }
  Graph graph() &&;

 private:
  struct Round {
    std::vector<Store> stores;
    std::vector<Transfer> transfers;
    ExchangePhase phase = ExchangePhase::whole;
  };

  [[nodiscard]] Moment now() const { return rounds_.size() - 1; }

  std::shared_ptr<Aliases> aliases_;
  Graph local_;
  std::vector<Round> rounds_{1};  // the last has no transfers yet
  std::size_t assignment_ = 0;
  Moment last_statement_ = 0;
  std::map<std::size_t, Moment> statements_;  // by assignment
};

}  // namespace lazuli::detail::sharding
