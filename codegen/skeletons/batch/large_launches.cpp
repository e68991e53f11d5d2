// Fills the kernels in which a block has one member.
#include <lazuli/codegen/skeletons/batch/fused_batch.hpp>
#include <lazuli/codegen/skeletons/batch/member_blocks.hpp>
#include <lazuli/codegen/skeletons/factors/on_chip.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/skeletons/spectra/large_jacobi.hpp>

namespace lazuli::detail {
namespace {

// The phase is 0 before the vendor's routines, and 1 after them.
Launch large_systems(const BatchSolve& call, std::uint8_t phase, const Machine& machine) {
  const Shape shape = call.x.shape();
  const Address pointers = call.lists.value().address;
  Address infos = pointers;
  infos.offset += 2 * shape.count * Index{sizeof(void*)};
  std::vector<Field> fields{shape.rows, shape.cols};
  std::ranges::copy(stack_fields({call.a, call.b, call.factors, call.x}),
                    std::back_inserter(fields));
  fields.insert(fields.end(), {pointers, infos, pointer_to(call.scratch)});
  const char* method = name_of(call.method);
  LaunchBuilder launch("large_systems");
  launch.add(text("LargeSystems<", type_name(call.x.type), '>'), "systems", fields);
  launch.add("phase", enumerator("Phase", phase));
  add_failures(launch);
  launch.write("  phase == Phase::before ? systems.prepare<", method,
               ">()\n                         : systems.judge<", method, ">(",
               code_before_outcomes(call.method), ", failures);\n");
  return launch.finish({.blocks = shape.count,
                        .threads = FusedBatch::most_threads,
                        .counter_bytes = failure_counter_bytes},
                       machine);
}

// Where there are few members, each has all the threads that a block can. Many small ones do best
// with few barriers.
Index warps_for_qr(Shape members, const Machine& machine) {
  const auto [rows, cols, count] = members;
  if (count > machine.multiprocessors && std::max(rows, cols) <= 64) {
    return cols <= 40 ? 1 : 4;
  }
  return std::clamp<Index>(power_of_two_up_to(cols), 2, count > machine.multiprocessors ? 8 : 32);
}

Launch large_qr(const BatchFactorise& call, const Machine& machine) {
  const auto [rows, cols, count] = call.a.shape();
  const Index warps = warps_for_qr(call.a.shape(), machine);
  const Index staged = bytes_to_stage(rows * std::min(rows, cols), call.a.type, machine);
  LaunchBuilder launch("large_qr");
  launch.add("m", static_cast<int>(rows));
  launch.add("n", static_cast<int>(cols));
  add_stack("a", call.a, launch);
  add_stack("q", call.results[0], launch);
  add_stack("r", call.results[1], launch);
  launch.write("  qr_of_member<", warps, staged > 0 ? ", true" : ", false", ">(m, n, a, q, r, ",
               code_before_outcomes(Method::qr), ", failures);\n");
  return with_a_block_for_each(launch, count, warps, machine, staged);
}

}  // namespace

std::vector<Launch> launches_of(const BatchSolve& call, const Machine& machine) {
  if (!call.lists) {
    return {solve_members_on_chip(call, machine)};
  }
  std::vector launches{large_systems(call, 0, machine), large_systems(call, 1, machine)};
  // The test has a thread for each pivot, and idle warps would keep other members waiting.
  if (call.x.shape().rows <= 32 && call.method != device::BatchMethod::cholesky) {
    launches.back().grid.threads = 32;
  }
  return launches;
}

std::vector<Launch> launches_of(const BatchFactorise& call, const Machine& machine) {
  if (call.method == Method::lu) {
    return {factorise_members_on_chip(call, machine)};
  }
  if (call.method == Method::qr || call.room) {
    return {call.room ? large_jacobi(call, machine) : large_qr(call, machine)};
  }
  // These members are small, though no other step has joined them.
  const std::array steps{StepData({}, call)};
  const std::array work{batch_work_of(steps.front(), largest_factorised_member).value()};
  return all_launches_of(fused_batch_of(work, steps).value().call, machine);
}

std::vector<Launch> launches_of(const AroundVendor& call, const Machine& machine) {
  const Factorise& vendor = call.vendor;
  const bool is_lu = vendor.method == Method::lu;
  const auto of_lu = [&](const std::optional<ArrayRef>& array) {
    return pointer_to(is_lu ? array : std::nullopt);
  };
  std::vector fields = stack_fields({call.whole.a});
  fields.insert(
      fields.end(),
      {static_cast<int>(vendor.m), static_cast<int>(vendor.n), vendor.a.address,
       call.scales.address, vendor.info.address, pointer_to(vendor.pointers), of_lu(vendor.vector),
       of_lu(call.whole.results[1]), of_lu(call.whole.results.back()), pointer_to(vendor.vector),
       pointer_to(vendor.u), pointer_to(vendor.v_adjoint)});
  LaunchBuilder launch("large_members");
  launch.add(text("LargeMembers<", type_name(vendor.type),
                  ", Decomposition::", routine_of(vendor.method), '>'),
             "members", fields);
  launch.write(
      call.phase == AroundVendor::Phase::before
          ? "  members.prepare();\n"
          : text("  members.finish(", code_before_outcomes(vendor.method), ", failures);\n"));
  const Index waves = device::divide_up(vendor.count(), machine.multiprocessors);
  return {with_a_block_for_each(launch, vendor.count(), waves > 2 ? 4 : 32 / waves, machine)};
}

}  // namespace lazuli::detail
