#include <lazuli/codegen/runtime/submit.hpp>

namespace lazuli::detail {
namespace {

template <Element T>
constexpr TreeNode copy_node{
    .operation = Operation::operand, .type = element_type_of<T>, .rank = Rank::matrix};

constexpr TreeNode integer_node{
    .operation = Operation::number, .type = ElementType::index, .slot = 0};

constexpr std::array increment_nodes{
    TreeNode{.operation = Operation::apply,
             .function = Function::add,
             .type = ElementType::index,
             .working = ElementType::index,
             .child_count = 2,
             .child = {1, 2}},
    TreeNode{.operation = Operation::operand, .type = ElementType::index, .slot = 1}, integer_node};

void submit_one(const Region& destination, std::span<const TreeNode> nodes,
                std::span<const Argument> arguments) {
  const Assignment assignment{&destination, {{nodes}, arguments, destination.extent()}};
  submit({&assignment, 1});
}

}  // namespace

void submit_copy(const Region& from, const Region& to) {
  const TreeNode* node =
      with_element_type(from.type(), []<class T>(T /*zero*/) { return &copy_node<T>; });
  submit_one(to, {node, 1}, std::array<Argument, 1>{&from});
}

void submit_clear(const Region& region) {
  submit_one(region, {&integer_node, 1}, std::array<Argument, 1>{Number{0}});
}

void submit_increment(const Region& counter) {
  submit_one(counter, increment_nodes, std::array<Argument, 2>{Number{1}, &counter});
}

}  // namespace lazuli::detail
