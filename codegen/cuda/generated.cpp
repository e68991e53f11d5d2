// Launches passes, fused transforms, mirrors and checks.
#include <lazuli/codegen/cuda/arguments.hpp>

#include <lazuli/codegen/plan/check_arguments.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

// device::Split
struct SplitArgument {
  int blocks_per_band;
  int patches_per_block;
  void* partials;
  void* arrivals;
};

void add_stage(const Stage& stage, Arguments& arguments) {
  for (const std::vector<Place>* places : {&stage.inputs, &stage.outputs}) {
    for (const Place& place : *places) {
      arguments.add_array(place);
    }
  }
  for (const Instruction& instruction : stage.program) {
    if (instruction.kind == Instruction::Kind::number) {
      arguments.add_number(stage.numbers[instruction.source], instruction.type);
    }
  }
}

}  // namespace

void reserve(const Pass& call, Context& /*context*/, Workspace& workspace) {
  if (call.grid.partial_bytes > 0) {
    workspace.general.reserve(call.grid.partial_bytes);
    workspace.arrivals.reserve(call.grid.blocks() * Index{sizeof(unsigned)});
  }
}

void run(const Pass& call, const Launch& launch) {
  Arguments arguments(launch);
  arguments.add(call.shape.rows, call.shape.cols);
  add_stage(call.body, arguments);
  if (call.reduces()) {
    arguments.add(SplitArgument{call.grid.blocks_per_band, call.grid.patches_per_block,
                                launch.workspace.general.data(), launch.workspace.arrivals.data()});
    add_stage(call.finish, arguments);
  }
  arguments.launch(call.grid.blocks(), call.patch.threads(), call.grid.shared_bytes);
}

void run(const FusedFft& call, const Launch& launch) {
  Arguments arguments(launch);
  arguments.add(call.count);
  for (const FusedFft::Leg& leg : call.legs) {
    arguments.add(leg.reach);
    add_stage(leg.stage, arguments);
  }
  arguments.launch(device::divide_up(call.count, call.shape.signals),
                   threads_of(call.shape, call.n), shared_bytes_of(call.shape, call.n, call.type));
}

void run_mirror(const Syrk& call, const Launch& launch) {
  Arguments arguments(launch);
  arguments.add(call.n, launch.bindings.pointer(call.c.address), call.c.ld);
  const Index tiles = device::divide_up(call.n, MirrorKernel::side);
  arguments.launch(tiles * tiles, MirrorKernel::threads);
}

void run(const Check& call, const Launch& launch) {
  Arguments arguments(launch);
  std::apply([&](const auto&... each) { arguments.add(each...); },
             arguments_of(call, launch.bindings));
  arguments.launch(1, 1);
}

}  // namespace lazuli::detail::cuda_backend
