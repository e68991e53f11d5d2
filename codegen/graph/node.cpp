#include <lazuli/codegen/graph/node.hpp>

#include <lazuli/codegen/graph/facts.hpp>

namespace lazuli::detail {
namespace {

std::size_t position_of(Flip flip) { return (flip.transposed ? 1 : 0) + (flip.conjugated ? 2 : 0); }

std::size_t value_key(Expr x) { return x->value_id * all_flips.size() + position_of(x.flip()); }

Function function_of(const GraphNode& node) {
  return node.operation == Operation::apply ? std::get<Function>(node.parameter) : Function{};
}

// a + b = b + a, to the last bit
bool commutes(const GraphNode& node) {
  const Expr x(node);
  return (x.is(Function::add) || x.is(Function::multiply)) && x[0].rank() == x[1].rank();
}

// The flip that does the same to this value, and transposes it only if it has to.
Flip simplest(Flip flip, const GraphNode& node) {
  if (node.promise == Promise::hermitian || node.promise == Promise::definite) {
    flip = flip.on_hermitian();
  } else if (node.promise == Promise::symmetric || is_diagonal(node.facts.kind)) {
    flip.transposed = false;
  }
  return effective(flip, node.rank, node.type);
}

// f(A, B)' = f(A', B'), and (AB)' = B'A'
GraphNode with_flipped_children(GraphNode node, Flip flip) {
  for (Expr& child : node.children) {
    child = child.flipped(flip);
  }
  if (flip.transposed) {
    node.shape = node.shape.transposed();
    node.rank = transposed(node.rank);
    if (!is_pointwise(node.operation)) {
      std::ranges::reverse(node.children);
    }
    if (auto* brackets = std::get_if<Brackets>(&node.parameter)) {
      std::ranges::reverse(brackets->depths);
    }
  }
  return node;
}

}  // namespace

Expr Expr::operator[](std::size_t child) const { return node_->children.at(child); }

bool Expr::is(Operation operation) const { return node_->operation == operation; }
bool Expr::is(Function function) const {
  return is(Operation::apply) && get<Function>() == function;
}
bool Expr::is(Role role) const { return entry_of(node_->operation).role == role; }

Shape Expr::shape() const { return flip_.transposed ? node_->shape.transposed() : node_->shape; }
Rank Expr::rank() const { return flip_.transposed ? transposed(node_->rank) : node_->rank; }

std::optional<Bandwidth> Expr::band() const {
  const std::optional<Bandwidth> own = node_->facts.band;
  return own && flip_.transposed ? Bandwidth{own->above, own->below} : own;
}

std::optional<Triangle> Expr::triangle() const {
  const std::optional<Triangle> own = node_->facts.triangle;
  return own && flip_.transposed ? opposite(*own) : own;
}

std::optional<Support> Expr::support() const {
  const std::optional<Support>& own = node_->facts.support;
  return own ? std::optional(own->flipped(flip_)) : std::nullopt;
}

Expr Expr::flipped(Flip by) const {
  by = simplest(by, *node_);
  const Flip sinks = sinking(node_->operation, function_of(*node_), by);
  const GraphNode*& sunk = node_->sunk.at(position_of(sinks));
  if (sunk == nullptr) {
    sunk = &make(with_flipped_children(*node_, sinks)).node();
  }
  return Expr(*sunk, flip_ * by * sinks);
}

Expr Expr::promised(Promise promise) const {
  GraphNode node = *node_;
  node.promise = promise;
  return Expr(make(std::move(node)).node(), flip_);
}

Expr Expr::with_serial(std::size_t serial) const {
  GraphNode node = *node_;
  node.serial = serial;
  return Expr(make(std::move(node)).node(), flip_);
}

Expr Expr::with_children(std::vector<Expr> children) const {
  if (children == node_->children) {
    return *this;
  }
  GraphNode node = *node_;
  node.children = std::move(children);
  return Expr(make(std::move(node)).node(), flip_);
}

Expr Expr::replaced_by(Expr other) const {
  other = other.flipped(flip_);
  return node_->promise == Promise::definite ? other.promised(Promise::definite) : other;
}

Expr Expr::make(GraphNode node) const { return node_->pool->add(std::move(node)); }

std::strong_ordering Expr::operator<=>(const Expr& other) const {
  return std::pair{node_->id, position_of(flip_)} <=>
         std::pair{other->id, position_of(other.flip_)};
}

std::size_t NodePool::Hash::operator()(const GraphNode* node) const {
  constexpr std::size_t spacing = 8191;
  auto hash = static_cast<std::size_t>(node->operation) + 64 * node->serial;
  for (const Expr child : node->children) {
    hash += value_key(child) * value_key(child) * 31;  // in any order
  }
  if (const auto* load = std::get_if<Load>(&node->parameter)) {
    hash += 64 * (load->region + spacing * load->version);
  } else if (const auto* number = std::get_if<GivenNumber>(&node->parameter)) {
    hash += 64 * (number->slot.index + spacing * number->slot.assignment);
  }
  return hash;
}

bool NodePool::SameValue::operator()(const GraphNode* a, const GraphNode* b) const {
  const auto own = [](const GraphNode* node) {
    return std::tie(node->operation, node->type, node->rank, node->shape, node->parameter,
                    node->working, node->promise, node->serial);
  };
  const auto has_children = [&](const auto& children) {
    return std::ranges::equal(a->children, children, {}, value_key, value_key);
  };
  return own(a) == own(b) &&
         (has_children(b->children) ||
          (commutes(*a) && has_children(std::array{b->children[1], b->children[0]})));
}

Expr NodePool::add(GraphNode node) {
  if (const auto known = known_.find(&node); known != known_.end()) {
    return Expr(**known);
  }
  GraphNode& added = nodes_.emplace_back(std::move(node));
  added.id = added.value_id = nodes_.size();
  added.pool = this;
  added.sunk = {&added};
  added.facts = facts_of(Expr(added));
  // Each number keeps a slot of its own, or 2*A + 2*B would need another kernel than 2*A + 3*B.
  if (const auto* number = std::get_if<GivenNumber>(&added.parameter)) {
    const std::tuple value{number->first_equal, added.operation, added.type};
    added.value_id = numbers_.try_emplace(value, added.id).first->second;
  }
  known_.insert(&added);
  return Expr(added);
}

}  // namespace lazuli::detail
