#include <lazuli/codegen/plan/costs.hpp>

#include <cmath>

namespace lazuli::detail {
namespace {

Index multiply_adds(ElementType type, Index count) { return (is_complex(type) ? 8 : 2) * count; }

Index flops(const Copy& /*call*/) { return 0; }
Index flops(const Gemm& call) { return multiply_adds(call.type, call.m * call.n * call.k); }
Index flops(const Gemv& call) { return multiply_adds(call.type, call.m * call.n); }
Index flops(const Dot& call) { return multiply_adds(call.type, call.n); }
Index flops(const Spmv& call) { return multiply_adds(call.type, call.n * call.n); }

Index flops(const Geam& call) {
  const auto scaling = [](const Coefficient& c) { return c.numbers.empty() ? 0 : 1; };
  const int for_each = scaling(call.alpha) + scaling(call.beta) + (call.beta.is_zero() ? 0 : 1);
  return call.m * call.n * for_each * (is_complex(call.type) ? 2 : 1);
}

Index flops(const Fft& call) {
  const auto n = static_cast<double>(call.n);
  return std::llround(5 * n * std::log2(n));
}

Index flops(const Stage& stage) {
  Index count = 0;
  for (const Instruction& instruction : stage.program) {
    if (instruction.kind == Instruction::Kind::apply ||
        instruction.kind == Instruction::Kind::call) {
      count += is_complex(instruction.type) ? 2 : 1;
    }
  }
  return count;
}

Index flops(const Pass& call) {
  Index for_each = flops(call.body);
  for (const auto& [reducer, type, operands] : call.accumulators) {
    const bool multiplies =
        reducer == Reducer::norm || (reducer == Reducer::sum && operands.size() == 2);
    for_each += multiplies ? multiply_adds(type, 1) : 1;
  }
  return for_each * call.shape.size() + flops(call.finish) * call.result_count();
}

template <class C>
bool reads_its_output(const C& call) {
  if constexpr (requires { call.beta; } && !std::same_as<C, Geam>) {
    return !call.beta.is_zero();
  } else {
    return false;
  }
}

}  // namespace

Index flops_of(const StepData& step) {
  return std::visit([](const auto& call) { return flops(call); }, step.call);
}

Index bytes_of(const StepData& step) {
  const bool updates =
      std::visit([](const auto& call) { return reads_its_output(call); }, step.call);
  Index bytes = 0;
  for (const Place& output : step.outputs) {
    bytes += (updates ? 2 : 1) * output.bytes();
  }
  for (const Place& input : step.inputs) {
    bytes += input.bytes();
  }
  return bytes;
}

}  // namespace lazuli::detail
