// A tree's type becomes an array of nodes, and its value an array of arguments. Both walks go
// left to right, so slot k of the one is argument k of the other.
#pragma once

#include <lazuli/lazy/node.hpp>

#include <boost/hana/unpack.hpp>

namespace lazuli::detail {

struct TreeWriter {
  std::span<TreeNode> nodes;
  std::size_t node_count = 0;
  std::size_t slot_count = 0;
};

constexpr void set_detail(TreeNode& /*node*/, std::nullptr_t /*none*/) {}
constexpr void set_detail(TreeNode& node, Function function) { node.function = function; }
constexpr void set_detail(TreeNode& node, const UserFunction* user) { node.user = user; }
constexpr void set_detail(TreeNode& node, Reducer reducer) { node.reducer = reducer; }
constexpr void set_detail(TreeNode& node, Generator generator) { node.generator = generator; }
constexpr void set_detail(TreeNode& node, Origin origin) { node.origin = origin; }
constexpr void set_detail(TreeNode& node, Transform transform) { node.transform = transform; }
constexpr void set_detail(TreeNode& node, PieceOf made) { node.made = made; }
constexpr void set_detail(TreeNode& node, StorageKind wrapping) { node.kind = wrapping; }

// What an Argument holds.
template <class Child>
struct Syntax {
  static constexpr std::size_t nodes = 0;
  static constexpr std::size_t slots = 1;

  static constexpr void attach(TreeNode& parent, TreeWriter& tree) {
    parent.slot = tree.slot_count++;
  }
};

template <class Op, class T, Rank R, class... Children>
struct Syntax<Node<Op, T, R, Children...>> {
  static constexpr std::size_t nodes = (1 + ... + Syntax<Children>::nodes);
  static constexpr std::size_t slots = (0 + ... + Syntax<Children>::slots);

  static constexpr NodeId append(TreeWriter& tree) {
    TreeNode node;
    node.operation = Op::operation;
    set_detail(node, Op::detail);
    node.working = Op::working;
    node.type = element_type_of<T>;
    node.rank = R;
    (Syntax<Children>::attach(node, tree), ...);
    tree.nodes[tree.node_count] = node;
    return tree.node_count++;
  }

  static constexpr void attach(TreeNode& parent, TreeWriter& tree) {
    parent.child[parent.child_count++] = append(tree);
  }
};

// Each writes its arguments at `next`, and moves that on.
inline void gather(const Region& region, Argument*& next) { *next++ = Argument(&region); }
inline void gather(const Window& window, Argument*& next) { *next++ = Argument(&window); }
inline void gather(const Shape& shape, Argument*& next) { *next++ = Argument(&shape); }
inline void gather(const Signals& signals, Argument*& next) { *next++ = Argument(&signals); }
inline void gather(const Remap& remap, Argument*& next) { *next++ = Argument(&remap); }
inline void gather(const Picking& picking, Argument*& next) { *next++ = Argument(&picking); }
inline void gather(const Sorting& sorting, Argument*& next) { *next++ = Argument(&sorting); }
inline void gather(ReduceTo keep, Argument*& next) { *next++ = Argument(keep); }
inline void gather(Number number, Argument*& next) { *next++ = Argument(number); }
inline void gather(Triangle triangle, Argument*& next) { *next++ = Argument(triangle); }
inline void gather(const BandShape& form, Argument*& next) { *next++ = Argument(&form); }
inline void gather(const SparseOperand& sparse, Argument*& next) { *next++ = Argument(&sparse); }

template <class Op, class T, Rank R, class... Children>
void gather(const Node<Op, T, R, Children...>& node, Argument*& next) {
  hana::unpack(node.children(),
               [&](const Children&... children) { (gather(children, next), ...); });
}

}  // namespace lazuli::detail
