// Fills the kernels that scale rows and look for failures, and the one that mends a convolution.
#include <lazuli/codegen/skeletons/checks/own_check.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/steps/shared/check.cuh>
#include <lazuli/codegen/steps/shared/slab_sizes.cuh>

namespace lazuli::detail {
namespace {

using device::divide_up;

Launch pivot_trials(const TestPivots& call, device::TrialStage stage, const Machine& machine) {
  const int threads = stage == device::TrialStage::screen ? 512 : 256;
  constexpr Index letter_bytes = sizeof(device::Letter);
  const Index n = std::min(call.m, call.n);
  const std::string type = type_name(call.type);
  LaunchBuilder launch("pivot_trials");
  launch.add(text("PivotTest<", type, '>'), "test",
             {enumerator("Factored", call.how), call.factors.address, call.factors.ld, call.m, n,
              pointer_to(call.diagonal), call.depth, call.scratch.address});
  launch.add("TrialList*", "list", {ScratchArea{ScratchArea::Kind::partial_sums}});
  launch.add("Index*", "dependent", {call.dependent.address});
  launch.add("unsigned*", "arrivals", {ScratchArea{ScratchArea::Kind::counters}});
  launch.add("Letter*", "letters", {ScratchArea{ScratchArea::Kind::counters, letter_bytes}});
  launch.write("  test.how = static_cast<Factored>(", static_cast<int>(call.how),
               ");  // so that the other methods are not compiled\n  PivotTrials<", type, ", ",
               threads, ">(test, list, dependent, arrivals, letters).run(static_cast<TrialStage>(",
               static_cast<int>(stage), "));\n");
  const Index trial_bytes = n * device::pivot_scratch_reals * size_of(real_type(call.type));
  const Index letters = 2 * device::SlabSizes{n, n}.letters(size_of(call.type));
  return launch.finish(
      {.blocks = stage == device::TrialStage::trials ? machine.blocks_in_a_wave()
                                                     : divide_up(n, threads / 32),
       .threads = threads,
       .partial_bytes = Index{sizeof(device::TrialList)} + device::most_trials(n) * trial_bytes,
       .counter_bytes = (1 + device::most_trials(n) * letters) * letter_bytes},
      machine);
}

Launch row_scaling(const Factorise& call, std::uint8_t stage, const Machine& machine) {
  constexpr int threads = 1024;
  LaunchBuilder launch("row_scaling");
  launch.add(text("RowScaling<", type_name(call.type), ", ", threads, '>'), "scaling",
             {call.n, call.a.address, call.a.ld, call.vector.value().address,
              call.row_scales.value().address, ScratchArea{ScratchArea::Kind::counters}});
  launch.add("stage", enumerator("ScalingStage", stage));
  launch.write("  scaling.run(stage);\n");
  const Index for_columns = stage == 0 ? divide_up(call.n, threads / 32) : 0;
  return launch.finish({.blocks = divide_up(call.n, 32) + for_columns,
                        .threads = threads,
                        .counter_bytes = sizeof(unsigned)},
                       machine);
}

}  // namespace

std::vector<Launch> launches_of(const Factorise& call, const Machine& machine) {
  if (!call.row_scales) {
    return {};
  }
  return {row_scaling(call, 0, machine), row_scaling(call, 1, machine),
          row_scaling(call, 2, machine)};
}

// Later steps may read a temporary before the host has seen the failure.
void add_own_check(const OwnCheck& check, const ArrayRef& result, LaunchBuilder& launch) {
  const bool spoils =
      check.checks == Checks::deferred || result.address.home == BufferKind::temporary;
  const auto code = [&](Cause cause) { return failure_code(check.method, cause); };
  launch.add(
      "OwnCheck", "check",
      {code(Cause::not_finite), code(check.unless_definite), code(Cause::singular),
       code(Cause::overflow), FailureWord{},
       enumerator("OnFailure", spoils ? device::OnFailure::spoil : device::OnFailure::leave)});
}

// A second launch spreads the trials over the chip, but would show in the time of a small solve.
std::vector<Launch> launches_of(const TestPivots& call, const Machine& machine) {
  using enum device::TrialStage;
  if (std::min(call.m, call.n) <= 64) {
    return {pivot_trials(call, both, machine)};
  }
  return {pivot_trials(call, screen, machine), pivot_trials(call, trials, machine)};
}

std::vector<Launch> launches_of(const Check& call, const Machine& machine) {
  const Findings& findings = call.findings;
  LaunchBuilder launch("check");
  launch.add("Finding<Index>", "non_finite",
             {pointer_to(findings.non_finite), call.code_of(findings.if_counted)});
  launch.add("Finding<int>", "info", {pointer_to(findings.info), call.code_of(findings.if_info)});
  launch.add("Finding<Index>", "dependent",
             {pointer_to(findings.dependent), call.code_of(Cause::singular)});
  launch.add("code_if_refused", call.code_of(Cause::refused));
  launch.add("code_if_overflow", call.code_of(Cause::overflow));
  launch.add("Verdict", "verdict",
             {pointer_to(findings.failed_before), call.failed.address, FailureWord{}});
  launch.write(
      "  judge(non_finite, info, dependent, code_if_refused, code_if_overflow, verdict);\n");
  return {launch.finish({1, 1}, machine)};
}

std::vector<Launch> launches_of(const MendConvolution& call, const Machine& machine) {
  constexpr int threads = 256;
  // Few blocks look the fastest, and many mend the fastest.
  const Index most_blocks = 4 * machine.blocks_in_a_wave();
  const Index runs_per_block = std::min<Index>(divide_up(call.runs(), most_blocks), threads);
  std::vector<Field> fields;
  for (const ArrayRef& array : {call.signal, call.taps, call.result}) {
    const auto [shape, down, across, batch_stride] = array.strided;
    fields.insert(fields.end(), {array.address, down, across, shape.rows, shape.cols});
  }
  fields.insert(fields.end(), {call.run, call.top, call.left});
  LaunchBuilder launch("mend");
  launch.add(text("Convolved<", type_name(call.result.type), '>'), "convolved", fields);
  launch.add("runs", call.runs());
  launch.add("runs_per_block", static_cast<int>(runs_per_block));
  launch.write("  mend_runs<", threads, ">(convolved, runs, runs_per_block);\n");
  return {launch.finish({divide_up(call.runs(), runs_per_block), threads}, machine)};
}

}  // namespace lazuli::detail
