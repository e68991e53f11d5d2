#include <lazuli/codegen/steps/steps.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {

StepData::StepData(Label its_label, Call its_call) : label(its_label), call(std::move(its_call)) {
  Accesses accesses = std::visit([](const auto& routine) { return routine.accesses(); }, call);
  outputs = std::move(accesses.outputs);
  inputs = std::move(accesses.inputs);
  reads_outputs = accesses.reads_outputs;
}

Index StepData::flops() const {
  return std::visit([](const auto& routine) { return routine.flops(); }, call);
}

Index StepData::bytes() const {
  const auto of_the_call = [](const auto& routine) -> std::optional<Index> {
    if constexpr (requires { routine.bytes(); }) {
      return routine.bytes();
    } else {
      return std::nullopt;
    }
  };
  if (const std::optional<Index> own = std::visit(of_the_call, call)) {
    return *own;
  }
  Index total = 0;
  for (const ArrayRef& output : outputs) {
    total += (reads_outputs ? 2 : 1) * output.bytes();
  }
  for (const ArrayRef& input : inputs) {
    total += input.bytes();
  }
  return total;
}

Index StepData::largest_temporary() const {
  Index most = 0;
  for (const std::vector<ArrayRef>* refs : {&inputs, &outputs}) {
    for (const ArrayRef& ref : *refs) {
      most = ref.address.home == BufferKind::temporary ? std::max(most, ref.bytes()) : most;
    }
  }
  return most;
}

bool StepData::fails_by_member() const {
  const auto* fused = std::get_if<FusedBatch>(&call);
  const auto* around = std::get_if<AroundVendor>(&call);
  return (fused != nullptr && fused->can_fail()) ||
         (around != nullptr && around->phase == AroundVendor::Phase::after) ||
         std::holds_alternative<BatchSolve>(call) || std::holds_alternative<BatchFactorise>(call);
}

bool StepData::checks() const {
  return std::visit(
      []<class C>(const C& /*call*/) { return std::same_as<C, Check> || requires { &C::check; }; },
      call);
}

bool StepData::can_fail() const {
  const auto* small = std::get_if<SmallKernel>(&call);
  return small != nullptr ? small->can_fail() : checks() || fails_by_member();
}

std::optional<std::size_t> StepData::workspace() const {
  return std::visit(
      [](const auto& routine) -> std::optional<std::size_t> {
        if constexpr (requires { routine.workspace; }) {
          return routine.workspace.slot.index;
        } else if constexpr (requires { routine.pieces; }) {
          return routine.cuts_ahead() ? std::optional(routine.pieces.slot.index) : std::nullopt;
        } else {
          return std::nullopt;
        }
      },
      call);
}

void Steps::note(Rewrite::Kind kind, std::string detail) {
  find_or_append(rewrites, {kind, std::move(detail)});
}

ArrayRef Steps::temporary(ElementType type, Shape shape, Layout layout) {
  constexpr Index limit = Index{1} << 52;  // keeps their sum from overflowing
  const Index bytes = bytes_for(shape, type);
  if (bytes > limit) {
    throw OutOfMemory(text("[allocate] no device has room for a ", shape, " temporary"));
  }
  temporary_sizes.push_back(bytes);
  return {
      {BufferKind::temporary, {.index = temporary_sizes.size() - 1}}, type, tight(shape, layout)};
}

}  // namespace lazuli::detail
