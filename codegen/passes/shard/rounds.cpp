#include <lazuli/codegen/passes/shard/rounds.hpp>

#include <lazuli/codegen/graph/builders.hpp>

#include <ranges>

namespace lazuli::detail::sharding {

Rounds::Rounds(const Graph& global)
    : aliases_(std::make_shared<Aliases>(global.aliases->of_own_parts())),
      local_{global.job, aliases_, global.pool, {}, global.rewrites} {}

Rounds::Moment Rounds::after_writer_of(const Load& load) const {
  if (load.version == 0) {
    return 0;
  }
  // The writer has no store if nothing needs it.
  const auto later = statements_.upper_bound((*aliases_)[load.region].writers[load.version - 1]);
  return later == statements_.begin() ? 0 : std::prev(later)->second;
}

RegionId Rounds::temporary(Shape shape, ElementType type, Dimension slowest) {
  const bool is_by_rows = slowest == Dimension::rows && shape.cols > 1;
  return aliases_->add_temporary(shape, type, is_by_rows ? row_major : col_major);
}

Expr Rounds::load(RegionId temporary, Rank rank) const {
  const Region& region = *(*aliases_)[temporary].region;
  return local_.pool->add(
      {Operation::operand, region.type(), rank, region.shape(), {}, Load{temporary, 0, false}});
}

Store Rounds::store(Expr value, RegionId temporary, std::optional<Section> lines) const {
  return {.assignment = assignment_, .value = value, .temporary = temporary, .lines = lines};
}

Store Rounds::discarding(Expr value) { return store(value, temporary(value.shape(), value->type)); }

// Only some ranks make these, so they must leave the rounds and their moments as they are.
Expr Rounds::zeros(Shape shape, ElementType type, Rank rank) {
  const RegionId room = temporary(shape, type);
  const Expr loaded = load(room, rank);
  std::vector<Store>& first = rounds_.front().stores;
  first.insert(first.begin(), store(constant_like(loaded, 0), room));
  return loaded;
}

void Rounds::end_statement() { statements_[assignment_] = last_statement_ = now(); }

void Rounds::add(const Store& store) {
  rounds_.back().stores.push_back(store);
  ready = now();
}

void Rounds::add(std::vector<Transfer> transfers, ExchangePhase phase) {
  rounds_.back().transfers = std::move(transfers);
  rounds_.back().phase = phase;
  rounds_.emplace_back();
  ready = now();
}

void Rounds::exchange(std::vector<Store> stores, std::vector<Transfer> transfers) {
  Moment moment = ready;
  while (moment < now() && rounds_[moment].phase != ExchangePhase::whole) {
    ++moment;
  }
  if (moment == now()) {
    rounds_.emplace_back();
  }
  std::ranges::move(stores, std::back_inserter(rounds_[moment].stores));
  std::ranges::move(transfers, std::back_inserter(rounds_[moment].transfers));
  ready = moment + 1;
}

Graph Rounds::graph() && {
  for (Round& round : rounds_) {
    std::ranges::move(round.stores, std::back_inserter(local_.stores));
    if (&round != &rounds_.back()) {
      local_.exchanges.push_back({local_.stores.size(), std::move(round.transfers), round.phase});
    }
  }
  // A store that has moved ahead belongs to the statement that it now comes before.
  std::size_t assignment = assignment_;
  for (Store& store : std::views::reverse(local_.stores)) {
    store.assignment = assignment = std::min(assignment, store.assignment);
  }
  return std::move(local_);
}

}  // namespace lazuli::detail::sharding
