// Fills on_chip.cuh, small_triangle.cuh and swaps.cuh.
#include <lazuli/codegen/skeletons/batch/stack_fields.hpp>
#include <lazuli/codegen/skeletons/checks/own_check.hpp>
#include <lazuli/codegen/skeletons/factors/on_chip.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/target/solving.hpp>

namespace lazuli::detail {
namespace {

class OnChipLaunch : public LaunchBuilder {
 public:
  enum class Writes : std::uint8_t { factors, solution };

  // While multiprocessors are idle, the right sides are spread over them.
  OnChipLaunch(const ArrayRef& a, const std::optional<ArrayRef>& b, const ArrayRef& x,
               Writes writes, const Machine& machine)
      : LaunchBuilder("on_chip"),
        order(device::divide_up(a.shape().rows, 32) * 32),
        warps(order / columns_of_a_warp(x.type, order, x.shape().count, machine)),
        x_(x),
        machine_(machine) {
    const auto [n, columns, count] = x.shape();
    const Index most_blocks = std::max<Index>(machine.multiprocessors / count, 1);
    if (writes == Writes::solution) {
      together = columns <= warps * most_blocks ? 1 : 32 / size_of(x.type);
      blocks_each_ = std::min(device::divide_up(columns, warps * together), most_blocks);
    }
    std::vector fields = stack_fields({a, b, x});
    fields.insert(fields.end(), {columns, static_cast<int>(n), static_cast<int>(blocks_each_)});
    add(text("Systems<", type_name(x.type), '>'), "systems", fields);
  }

  [[nodiscard]] Launch finished() const {
    return finish({.blocks = x_.shape().count * blocks_each_,
                   .threads = static_cast<int>(32 * warps),
                   .shared_bytes = bytes_on_chip(x_.type, order),
                   .counter_bytes = failure_counter_bytes},
                  machine_);
  }

  Index order;  // that the kernel is compiled for
  Index warps;
  Index together = 1;  // the right sides that a warp has at a time

 private:
  const ArrayRef& x_;
  const Machine& machine_;
  Index blocks_each_ = 1;
};

const char* factored_by(Method method) {
  return method == Method::lu ? "Factored::lu" : "Factored::cholesky";
}

}  // namespace

std::vector<Launch> launches_of(const SolveOnChip& call, const Machine& machine) {
  OnChipLaunch launch(call.a, call.b, call.x, OnChipLaunch::Writes::solution, machine);
  launch.add("depth", call.depth);
  add_own_check(call.check, call.x, launch);
  launch.write("  solve_matrix<", factored_by(call.check.method), ", ", launch.order, ", ",
               launch.warps, ", ", launch.together, ">(systems, depth, check);\n");
  return {launch.finished()};
}

std::vector<Launch> launches_of(const FactoriseOnChip& call, const Machine& machine) {
  OnChipLaunch launch(call.a, {}, call.factors, OnChipLaunch::Writes::factors, machine);
  launch.add("depth", call.depth);
  launch.add(text("MatrixFactors<", type_name(call.a.type), '>'), "to",
             {call.non_finite.address, call.info.address, call.dependent.address,
              pointer_to(call.swaps), pointer_to(call.row_scales)});
  launch.write("  factorise_matrix<", factored_by(call.method), ", ", launch.order, ", ",
               launch.warps, ">(systems, depth, to);\n");
  return {launch.finished()};
}

// An upper triangle is a lower one from its other end.
std::vector<Launch> launches_of(const SubstituteOnChip& call, const Machine& machine) {
  const auto [n, columns, count] = call.b.shape();
  const bool is_by_threads = suits_a_thread_for_each(call.b);
  const Index order = is_by_threads && n <= 64 ? 64 : SubstituteOnChip::largest_order;
  const Index warps = is_by_threads ? 16 : 8;
  // A warp reads along the rows too. Threads read the same elements, several at a time.
  const Index padding = is_by_threads ? 2 : 1;
  const Index together = (columns > 32 * machine.multiprocessors ? 32 : 16) / size_of(call.b.type);
  ArrayRef a = call.a;
  ArrayRef b = call.b;
  if (call.form.triangle == upper) {
    a = a.shifted(a.strided.offset(n - 1, n - 1));
    b = b.shifted(b.strided.offset(n - 1, 0));
    for (Index* stride : {&a.strided.row_stride, &a.strided.col_stride, &b.strided.row_stride}) {
      *stride = -*stride;
    }
  }
  std::vector fields = stack_fields({a, b});
  fields.insert(fields.end(), {columns, static_cast<int>(n),
                               enumerator("OnDiagonal", call.form.diag == Diag::unit
                                                            ? device::OnDiagonal::unit
                                                            : device::OnDiagonal::like_the_rest)});
  LaunchBuilder launch("small_triangle");
  launch.add(
      text("SmallTriangle<", type_name(b.type), ", ", order, ", ", padding, ", ", together, '>'),
      "triangle", fields);
  launch.write("  triangle.substitute_by_", is_by_threads ? "threads" : "warps", "();\n");
  return {launch.finish({.blocks = is_by_threads ? machine.multiprocessors
                                                 : device::divide_up(columns, warps * together),
                         .threads = static_cast<int>(32 * warps),
                         .shared_bytes = order * (order + padding) * size_of(b.type)},
                        machine)};
}

std::vector<Launch> launches_of(const ComposeSwaps& call, const Machine& machine) {
  constexpr int threads = 256;
  const Index n = call.order.shape().rows;
  LaunchBuilder launch("swaps");
  launch.add("n", static_cast<int>(n));
  launch.add("const Index*", "swaps", {call.swaps.address});
  launch.add("Index*", "order", {call.order.address});
  launch.write("  compose_swaps<", threads, ">(n, swaps, ", call.op == Op::none ? "true" : "false",
               ", order);\n");
  return {launch.finish({device::divide_up(n, threads), threads}, machine)};
}

Launch solve_members_on_chip(const BatchSolve& call, const Machine& machine) {
  using enum OnChipLaunch::Writes;
  OnChipLaunch launch(call.a, call.b, call.x,
                      call.method == device::BatchMethod::cholesky ? factors : solution, machine);
  add_failures(launch);
  launch.write("  solve_member<", name_of(call.method), ", ", launch.order, ", ", launch.warps,
               ", ", launch.together, ">(systems, ", code_before_outcomes(call.method),
               ", failures);\n");
  return launch.finished();
}

Launch factorise_members_on_chip(const BatchFactorise& call, const Machine& machine) {
  OnChipLaunch launch(call.a, {}, call.results[0], OnChipLaunch::Writes::factors, machine);
  add_stack("rows", call.results[1], launch);
  add_stack("pivots", call.results[2], launch);
  add_failures(launch);
  launch.write("  factorise_member<", launch.order, ", ", launch.warps, ">(systems, rows, pivots, ",
               code_before_outcomes(Method::lu), ", failures);\n");
  return launch.finished();
}

}  // namespace lazuli::detail
