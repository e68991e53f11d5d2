// Runs one stage of a loop over blocks that are small enough to stay in cache.
#pragma once

#include <lazuli/codegen/cpu/blocks.hpp>

#include <functional>

namespace lazuli::detail::cpu_backend {

// One thread's registers: a block of elements for each instruction, column by column.
class Interpreter {
 public:
  Interpreter(const Stage& stage, const Bindings& bindings, Index capacity);

  // Where the results of an accumulator go, before the blocks that read them are computed.
  [[nodiscard]] void* room_for_reduced(std::size_t accumulator);

  // For a load that the caller makes itself, and no instruction reads.
  void leave_out(Value load) { registers_[load].is_fixed = true; }

  // The values stay readable until the block is stored.
  void compute(const Block& block);
  [[nodiscard]] const void* value(Value value) const { return registers_[value].elements; }
  void store(const Block& block);

  // The same for so many elements from anywhere, which load(input, room) fetches.
  void compute_gathered(Index count, const std::function<void(const ArrayRef&, void*)>& load);

  // Computes the block, for a stage that has one result and no output.
  template <class T>
  [[nodiscard]] const T* results_of(const Block& block) {
    compute(block);
    return static_cast<const T*>(value(stage_.results.front()));
  }

  // The same as both, but a lone output is written by the instruction that computes it.
  void compute_and_store(const Block& block);

 private:
  struct Register {
    void* buffer;
    const void* elements;
    BlockOperation operation;
    bool is_fixed;  // so no block computes it
  };

  void compute(Value value, const Block& block, void* room);

  const Stage& stage_;
  const Bindings& bindings_;
  std::vector<Number> memory_;  // of the widest element, for its alignment
  std::vector<Register> registers_;
};

// What a long running sum of such elements is kept in.
template <Element E>
using Widened =
    std::conditional_t<std::integral<E>, Index,
                       std::conditional_t<is_complex_v<E>, device::Complex<double>, double>>;

// For a loop with accumulators, whose body is interpreted over blocks of this shape.
void run_reduction(const LoopKernel& loop, Shape block, const Bindings& bindings);

}  // namespace lazuli::detail::cpu_backend
