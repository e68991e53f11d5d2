// Launches passes, fused transforms, thin products, mirrors and checks.
#include <lazuli/codegen/cuda/arguments.hpp>

#include <lazuli/codegen/plan/shared_arguments.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

// device::Split
struct SplitArgument {
  int blocks_per_band;
  int patches_per_block;
  void* partials;
  void* arrivals;
};

Index blocks_of(const ThinProduct& call) {
  return call.gram
             ? std::min(device::divide_up(call.rows, call.gram->height), GramShape::most_blocks)
             : device::divide_up(call.rows, ThinShape::threads * call.shape.rows_each());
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
  arguments.add_stage(call.body);
  if (call.reduces()) {
    arguments.add(SplitArgument{call.grid.blocks_per_band, call.grid.patches_per_block,
                                launch.workspace.general.data(), launch.workspace.arrivals.data()});
    arguments.add_stage(call.finish);
  }
  arguments.launch(call.grid.blocks(), call.patch.threads(), call.grid.shared_bytes);
}

void run(const FusedFft& call, const Launch& launch) {
  Arguments arguments(launch);
  arguments.add(call.count);
  for (const FusedFft::Leg& leg : call.legs) {
    arguments.add(leg.reach);
    arguments.add_stage(leg.stage);
  }
  arguments.launch(device::divide_up(call.count, call.shape.signals),
                   threads_of(call.shape, call.n), shared_bytes_of(call.shape, call.n, call.type));
}

void run(const MendConvolution& call, const Launch& launch) {
  // Few blocks look the fastest, and many mend the fastest.
  constexpr Index most_blocks = 512;
  const Index runs_per_block =
      std::min<Index>(device::divide_up(call.runs(), most_blocks), MendKernel::threads);
  Arguments arguments(launch);
  with_blas_type(call.result.type, [&]<class E>(E /*zero*/) {
    arguments.add(convolved_of<Computed<E>>(call, launch.bindings));
  });
  arguments.add(call.runs(), static_cast<int>(runs_per_block));
  arguments.launch(device::divide_up(call.runs(), runs_per_block), MendKernel::threads);
}

void reserve(const ThinProduct& call, Context& /*context*/, Workspace& workspace) {
  if (call.gram) {
    const Index groups = device::divide_up(blocks_of(call), GramShape::group);
    workspace.general.reserve((blocks_of(call) + groups) * call.shape.p * call.shape.q *
                              size_of(call.shape.type));
    workspace.arrivals.reserve((1 + groups) * Index{sizeof(unsigned)});
  }
}

void run(const ThinProduct& call, const Launch& launch) {
  Arguments arguments(launch);
  arguments.add(call.rows);
  for (const Stage& factor : call.factors) {
    arguments.add_stage(factor);
  }
  arguments.add_neighbours(call);
  if (call.gram) {
    arguments.add(launch.workspace.general.data(), launch.workspace.arrivals.data());
  }
  arguments.launch(blocks_of(call), ThinShape::threads, call.gram ? call.gram->shared_bytes : 0);
}

void run_mirror(const Syrk& call, const Launch& launch) {
  Arguments arguments(launch);
  arguments.add(call.n, launch.bindings.pointer(call.c.address), call.c.ld);
  const Index tiles = device::divide_up(call.n, MirrorKernel::side);
  arguments.launch(tiles * tiles, MirrorKernel::threads);
}

void reserve(const TestPivots& call, Context& /*context*/, Workspace& workspace) {
  const Index n = std::min(call.m, call.n);
  workspace.general.reserve(Index{sizeof(device::TrialList)} + device::most_trials(n) * n *
                                                                   device::pivot_scratch_reals *
                                                                   size_of(real_type(call.type)));
  workspace.arrivals.reserve(sizeof(unsigned));
}

void run(const TestPivots& call, const Launch& launch) {
  const auto launch_stage = [&](device::TrialStage stage, Index blocks) {
    Arguments arguments(launch);
    with_blas_type(call.type, [&]<class E>(E /*zero*/) {
      arguments.add(pivot_test_of<Computed<E>>(call, launch.bindings));
    });
    arguments.add(launch.workspace.general.data(), launch.bindings.pointer(call.dependent),
                  launch.workspace.arrivals.data(), stage);
    arguments.launch(blocks, PivotKernel::threads);
  };
  const Index n = std::min(call.m, call.n);
  const Index screening = device::divide_up(n, PivotKernel::pivots_per_block);
  if (n <= PivotKernel::most_for_one_launch) {
    return launch_stage(device::TrialStage::both, screening);
  }
  launch_stage(device::TrialStage::screen, screening);
  launch_stage(device::TrialStage::trials, PivotKernel::trial_blocks);
}

void run(const Check& call, const Launch& launch) {
  Arguments arguments(launch);
  std::apply([&](const auto&... each) { arguments.add(each...); },
             arguments_of(call, launch.bindings));
  arguments.launch(1, 1);
}

}  // namespace lazuli::detail::cuda_backend
