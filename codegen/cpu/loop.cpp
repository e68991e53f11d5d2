// Cuts a loop into blocks, and deals them to threads.
#include <lazuli/codegen/cpu/interpreter.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

Shape block_shape(const LoopKernel& loop) {
  // Mixed layouts need a square, to read whole cache lines both ways. Its side is no power of two,
  // or transposing it would hit few of the cache's sets. Pairs use each point more often in a
  // square.
  const bool is_mixed =
      loop.body.has_pairs() ||
      std::ranges::count(loop.body.inputs, Accessor::transposed, accessor_for) > 0;
  const Index size = is_mixed ? 80 * 48 : 2048;
  const Index rows = std::min(
      loop.shape.rows,
      is_mixed ? std::max<Index>(loop.body.has_pairs() ? 96 : 80, size / loop.shape.cols) : size);
  return {rows, std::min(loop.shape.cols, size / rows)};
}

bool is_written(const Block& block, const ArrayRef& output) {
  if (!output.write_mask) {
    return true;
  }
  return output.write_mask->triangle == upper ? block.top < block.left + block.shape.cols
                                              : block.left < block.top + block.shape.rows;
}

}  // namespace

void run(const LoopKernel& call, const Bindings& bindings) {
  if (call.reduces()) {
    return run_reduction(call, block_shape(call), bindings);
  }
  const Blocks blocks({0, 0, call.shape}, block_shape(call));
  parallel_ranges(blocks.count(), call.shape.size(), [&](Index first, Index last) {
    Interpreter body(call.body, bindings, blocks.full().size());
    for (Index k = first; k < last; ++k) {
      if (const Block block = blocks.at(k); is_written(block, call.body.outputs.front())) {
        body.compute_and_store(block);
      }
    }
  });
}

}  // namespace lazuli::detail::cpu_backend
