#include <lazuli/codegen/skeletons/lines/phases.hpp>

#include <algorithm>

namespace lazuli::detail {

Phases::Phases(const LineKernel& call) : call_(call), uses_(call.body.program.size()) {
  const Stage& body = call.body;
  for (const Varying varying : body.varying()) {
    const Instruction& instruction = body.program[scales_.size()];
    const Scale unless_element = varying.across ? Scale::line : Scale::whole;
    scales_.push_back(varying.down ? Scale::element : unless_element);
    std::size_t first = instruction.kind == Instruction::Kind::reduced
                            ? phase_of(call.accumulators[instruction.source]) + 1
                            : 0;
    for (const Value operand : instruction.operands) {
      first = std::max(first, earliest_[operand]);
    }
    earliest_.push_back(first);
  }
  for (std::size_t k = 0; k < call.accumulators.size(); ++k) {
    phase(phase_of(call.accumulators[k])).accumulators.push_back(k);
  }
  for (std::size_t k = 0; k < call.across.size(); ++k) {
    phase(phase_of(call.across[k])).across.push_back(k);
  }
  for (std::size_t k = 0; k < body.outputs.size(); ++k) {
    if (!is_of_lines(body.outputs[k])) {
      phase(earliest_[body.results[k]]).outputs.push_back(k);
    }
  }
  for (std::size_t k = 0; k < phases_.size(); ++k) {
    std::vector<Value> wanted;
    for (const std::size_t own : phases_[k].accumulators) {
      std::ranges::copy(call.accumulators[own].operands, std::back_inserter(wanted));
    }
    for (const std::size_t own : phases_[k].across) {
      std::ranges::copy(call.across[own].operands, std::back_inserter(wanted));
    }
    for (const std::size_t own : phases_[k].outputs) {
      wanted.push_back(body.results[own]);
    }
    for (const Value value : wanted) {
      need(value, k);
    }
  }
}

std::size_t Phases::phase_of(const Accumulator& accumulator) const {
  return std::max(earliest_[accumulator.operands.front()], earliest_[accumulator.operands.back()]);
}

Phases::Phase& Phases::phase(std::size_t k) {
  phases_.resize(std::max(phases_.size(), k + 1));
  return phases_[k];
}

bool Phases::is_large_load(Value value) const {
  const Instruction& load = call_.body.program[value];
  return load.kind == Instruction::Kind::load && !call_.body.inputs[load.source].is_counter() &&
         call_.body.inputs[load.source].distinct_shape() == call_.shape;
}

// A vector is found in the cache again, and a 16-bit element takes less room than its float.
bool Phases::is_cheap(Value value) const {
  const Instruction& instruction = call_.body.program[value];
  if (instruction.kind == Instruction::Kind::convert) {
    const Instruction& from = call_.body.program[instruction.operands.front()];
    return from.kind == Instruction::Kind::load && size_of(from.type) <= size_of(instruction.type);
  }
  return instruction.kind == Instruction::Kind::load && !is_large_load(value);
}

void Phases::need(Value value, std::size_t k) {
  Uses& uses = uses_[value];
  if (uses.first && uses.last == k) {
    return;
  }
  const bool is_element = scales_[value] == Scale::element;
  uses.is_kept = is_element && (is_large_load(value) || (uses.first && !is_cheap(value)));
  uses = {uses.first.value_or(k), k, uses.is_kept};
  if (is_element && !uses.is_kept) {
    for (const Value operand : call_.body.program[value].operands) {
      need(operand, k);
    }
  }
  if (scales_[value] != Scale::whole) {
    phases_[k].values.push_back(value);
  }
}

Index Phases::kept_bytes() const {
  Index most = 0;
  for (std::size_t k = 0; k < phases_.size(); ++k) {
    Index bytes = 0;
    for (Value value = 0; value < uses_.size(); ++value) {
      bytes += is_ready(value, k) && uses_[value].last >= k
                   ? size_of(call_.body.program[value].type)
                   : 0;
    }
    most = std::max(most, bytes);
  }
  return most;
}

}  // namespace lazuli::detail
