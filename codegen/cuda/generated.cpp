// Passes each generated kernel the arguments that the printer declared for it.
#include <lazuli/codegen/cuda/routines.hpp>

#include <lazuli/codegen/kernels/device/indexing.cuh>
#include <lazuli/codegen/plan/check_arguments.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

// device::Array
struct ArrayArgument {
  void* data;
  Index row_stride;
  Index col_stride;
};

// device::Split
struct SplitArgument {
  int blocks_per_band;
  int patches_per_block;
  void* partials;
  void* arrivals;
};

void add_number(const Coefficient& number, ElementType type, const Launch& launch) {
  with_element_type(type, [&]<class T>(T /*zero*/) {
    launch.context.arguments.add(launch.bindings.value<T>(number));
  });
}

void add_array(const Place& place, const Launch& launch) {
  const Strided& strided = place.strided;
  if (place.is_counter()) {
    const Index first = place.address.offset / size_of(place.type);
    launch.context.arguments.add(std::array{first, strided.row_stride, strided.col_stride});
  } else {
    launch.context.arguments.add(ArrayArgument{launch.bindings.pointer(place.address),
                                               strided.row_stride, strided.col_stride});
  }
}

void add_stage(const Stage& stage, const Launch& launch) {
  for (const std::vector<Place>* places : {&stage.inputs, &stage.outputs}) {
    for (const Place& place : *places) {
      add_array(place, launch);
    }
  }
  for (const Instruction& instruction : stage.program) {
    if (instruction.kind == Instruction::Kind::number) {
      add_number(stage.numbers[instruction.source], instruction.type, launch);
    }
  }
}

void add_vector(const BlasVector& vector, const Spmv& call, const Launch& launch) {
  Address first = vector.lowest;
  first.offset += vector.first_offset(call.n) * size_of(call.type);
  launch.context.arguments.add(ArrayArgument{launch.bindings.pointer(first), vector.inc, 0});
}

}  // namespace

void reserve(const Pass& call, Context& /*context*/, Workspace& workspace) {
  if (call.grid.partial_bytes > 0) {
    workspace.general.reserve(call.grid.partial_bytes);
    workspace.arrivals.reserve(call.grid.blocks() * Index{sizeof(unsigned)});
  }
}

void run(const Pass& call, const Launch& launch) {
  ArgumentList& arguments = launch.context.arguments;
  arguments.clear();
  arguments.add(call.shape.rows);
  arguments.add(call.shape.cols);
  add_stage(call.body, launch);
  if (call.reduces()) {
    arguments.add(SplitArgument{call.grid.blocks_per_band, call.grid.patches_per_block,
                                launch.workspace.general.data(), launch.workspace.arrivals.data()});
    add_stage(call.finish, launch);
  }
  launch.kernel->launch(call.grid.blocks(), call.patch.threads(), call.grid.shared_bytes, arguments,
                        launch.stream);
}

void reserve(const Spmv& call, Context& context, Workspace& workspace) {
  if (!call.kernel) {
    return reserve_cublas(context, workspace);
  }
  const Index bands = call.kernel->bands(call.n);
  workspace.general.reserve(bands * bands * call.kernel->side * size_of(call.type));
  workspace.arrivals.reserve(bands * Index{sizeof(unsigned)});
}

void run(const Spmv& call, const Launch& launch) {
  if (!call.kernel) {
    return run_cublas_spmv(call, launch);
  }
  ArgumentList& arguments = launch.context.arguments;
  arguments.clear();
  arguments.add(call.n);
  add_number(call.alpha, call.type, launch);
  add_number(call.beta, call.type, launch);
  arguments.add(launch.bindings.pointer(call.packed));
  add_vector(call.x, call, launch);
  add_vector(call.y, call, launch);
  arguments.add(launch.workspace.general.data());
  arguments.add(launch.workspace.arrivals.data());
  launch.kernel->launch(packed_size(call.kernel->bands(call.n)), call.kernel->threads, 0, arguments,
                        launch.stream);
}

void run_mirror(const Syrk& call, const Launch& launch) {
  ArgumentList& arguments = launch.context.arguments;
  arguments.clear();
  arguments.add(call.n);
  arguments.add(launch.bindings.pointer(call.c.address));
  arguments.add(call.c.ld);
  const Index tiles = device::divide_up(call.n, MirrorKernel::side);
  launch.kernel->launch(tiles * tiles, MirrorKernel::threads, 0, arguments, launch.stream);
}

void run(const Check& call, const Launch& launch) {
  ArgumentList& arguments = launch.context.arguments;
  arguments.clear();
  std::apply([&](const auto&... each) { (arguments.add(each), ...); },
             arguments_of(call, launch.bindings));
  launch.kernel->launch(1, 1, 0, arguments, launch.stream);
}

}  // namespace lazuli::detail::cuda_backend
