#include <lazuli/codegen/steps/calls/loop.hpp>

#include <lazuli/codegen/front/flops.hpp>

namespace lazuli::detail {
namespace {

Index flops_of_a_term(std::span<const Accumulator> accumulators) {
  Index flops = 0;
  for (const auto& [reducer, type, operands] : accumulators) {
    const bool multiplies =
        reducer == Reducer::norm || (reducer == Reducer::sum && operands.size() == 2);
    const Index plain = is_integer(type) ? 0 : 1;
    flops += multiplies ? multiply_adds(type) : plain;
  }
  return flops;
}

}  // namespace

Index LoopKernel::result_count() const {
  if (reduce_to == ReduceTo::scalar) {
    return 1;
  }
  return reduce_to == ReduceTo::per_row ? shape.rows : shape.cols;
}

LoopKernel LoopKernel::transposed() const {
  LoopKernel loop = *this;
  loop.shape = shape.transposed();
  loop.body = body.transposed();
  if (reduce_to != ReduceTo::scalar) {
    loop.reduce_to = reduce_to == ReduceTo::per_row ? ReduceTo::per_col : ReduceTo::per_row;
  }
  return loop;
}

Accesses LoopKernel::accesses() const {
  Accesses all;
  all.add(body);
  all.add(finish);
  return all;
}

Index LoopKernel::flops() const {
  const Index for_each = body.flops() + flops_of_a_term(accumulators);
  // A candidate plan may visit all of a huge band's zeros.
  constexpr Index most_elements = Index{1} << 52;
  return for_each * std::min(shape.size(), most_elements) + finish.flops() * result_count();
}

Accesses LineKernel::accesses() const {
  Accesses all{partials, {}};
  all.add(body);
  return all;
}

Index LineKernel::flops() const {
  const std::vector<Varying> varying = body.varying();
  Index for_each = flops_of_a_term(accumulators) + flops_of_a_term(across);
  Index for_a_line = 0;
  for (Value value = 0; value < varying.size(); ++value) {
    (varying[value].down ? for_each : for_a_line) += body.program[value].flops();
  }
  return for_each * shape.size() + for_a_line * shape.cols;
}

}  // namespace lazuli::detail
