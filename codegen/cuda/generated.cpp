// Passes each generated kernel the arguments that the printer declared for it.
#include <lazuli/codegen/cuda/routines.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

// device::Array
struct ArrayArgument {
  void* data;
  Index row_stride;
  Index col_stride;
};

void add_number(const Coefficient& number, ElementType type, const Launch& launch) {
  with_element_type(type, [&]<class T>(T /*zero*/) {
    launch.context.arguments.add(launch.bindings.value<T>(number));
  });
}

void add_array(const PassArray& array, const Launch& launch) {
  launch.context.arguments.add(
      ArrayArgument{launch.bindings.pointer(array.address), array.row_stride, array.col_stride});
}

void add_vector(const BlasVector& vector, const Spmv& call, const Launch& launch) {
  Address first = vector.lowest;
  first.offset += vector.first_offset(call.n) * size_of(call.type);
  add_array({first, vector.inc, 0}, launch);
}

}  // namespace

void run(const Pass& call, const Launch& launch) {
  ArgumentList& arguments = launch.context.arguments;
  arguments.clear();
  arguments.add(call.shape.rows);
  arguments.add(call.shape.cols);
  add_array(call.output, launch);
  for (const PassArray& input : call.inputs) {
    add_array(input, launch);
  }
  for (const Instruction& instruction : call.kernel.program) {
    if (instruction.kind == Instruction::Kind::number) {
      add_number(call.numbers[instruction.operands[0]], instruction.type, launch);
    }
  }
  launch.kernel->launch(call.kernel.blocks(call.shape), call.kernel.threads, arguments);
}

void reserve(const Spmv& call, Context& context) {
  if (!call.kernel) {
    context.blas.get();
    return;
  }
  const Index bands = call.kernel->bands(call.n);
  context.workspace.reserve(bands * bands * call.kernel->side * size_of(call.type));
  context.arrivals.reserve(bands * Index{sizeof(unsigned)});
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
  arguments.add(launch.context.workspace.data());
  arguments.add(launch.context.arrivals.data());
  launch.kernel->launch(packed_size(call.kernel->bands(call.n)), call.kernel->threads, arguments);
}

}  // namespace lazuli::detail::cuda_backend
