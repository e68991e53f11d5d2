// A tile is a few blocks, and the tiles that share results form a band. A band's tiles are merged
// pairwise, so a sum's error grows like log n. The cuts depend on sizes alone, so the number of
// threads does not change a result.
#include <lazuli/codegen/cpu/interpreter.hpp>
#include <lazuli/codegen/cpu/operations.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

using device::divide_up;

// Tall, so that memory is read in long runs even where the results are rows.
Shape tile_shape(Shape block, ReduceTo reduce_to) {
  return {block.rows * 8,
          reduce_to == ReduceTo::per_row ? std::max<Index>(block.cols, 32) : block.cols};
}

// The vector, if the loop is a formula times a vector and nothing more. Repeating its elements over
// each block would cost as much as the product.
const ArrayRef* vector_factor(const LoopKernel& loop, Shape block) {
  const auto& [reducer, type, operands] = loop.accumulators.front();
  if (loop.reduce_to != ReduceTo::per_row || block.rows < block.cols ||
      loop.accumulators.size() != 1 || !loop.body.outputs.empty() || reducer != Reducer::sum ||
      operands.size() != 2 || operands.front() == operands.back()) {
    return nullptr;
  }
  const Instruction& factor = loop.body.program[operands.back()];
  const bool is_read_elsewhere =
      std::ranges::any_of(loop.body.program, [&](const Instruction& other) {
        return std::ranges::count(other.operands, loop.accumulators.front().operands.back()) > 0;
      });
  if (factor.kind != Instruction::Kind::load || is_read_elsewhere) {
    return nullptr;
  }
  const ArrayRef& vector = loop.body.inputs[factor.source];
  return vector.strided.row_stride == 0 ? &vector : nullptr;
}

class Reduction {
 public:
  Reduction(const LoopKernel& loop, Shape block, const Bindings& bindings)
      : loop_(loop),
        bindings_(bindings),
        block_(block),
        tiles_({0, 0, loop.shape}, tile_shape(block, loop.reduce_to)) {
    if (loop.reduce_to != ReduceTo::scalar) {
      bands_ = loop.reduce_to == ReduceTo::per_row ? tiles_.down() : tiles_.across();
      lines_ = loop.reduce_to == ReduceTo::per_row ? tiles_.full().rows : tiles_.full().cols;
    }
    for (const Accumulator& accumulator : loop.accumulators) {
      reducers_.push_back(reducer_for(accumulator));
      starts_.push_back(starts_.back() +
                        divide_up(lines_ * reducers_.back().state_bytes, sizeof(Number)));
    }
  }

  void run() const {
    constexpr Index enough_tasks = 64;
    const Index length = tiles_.count() / bands_;
    const Index parts = std::min(divide_up(length, 4), divide_up(enough_tasks, bands_));
    std::vector<States> partial(parts > 1 ? static_cast<std::size_t>(bands_ * parts) : 0);

    parallel_ranges(bands_ * parts, loop_.shape.size(), [&](Index first_task, Index last_task) {
      Interpreter body(loop_.body, bindings_, block_.size());
      if (vector_ != nullptr) {
        body.leave_out(loop_.accumulators.front().operands.back());
      }
      Interpreter finisher(loop_.finish, bindings_, lines_);
      Stack stack;
      for (Index task = first_task; task < last_task; ++task) {
        const Index band = task / parts;
        const Index first = length * (task % parts) / parts;
        const Index last = length * (task % parts + 1) / parts;
        pairwise(first, last, stack, 0, [&](Index k, States& states) {
          fold(body,
               loop_.reduce_to == ReduceTo::per_row ? tiles_.at(band, k)
                                                    : tiles_.at(band * tiles_.down() + k),
               states);
        });
        if (parts > 1) {
          partial[task] = stack.front();
        } else {
          finish(finisher, band, stack.front());
        }
      }
    });
    if (parts == 1) {
      return;
    }

    Interpreter finisher(loop_.finish, bindings_, lines_);
    Stack stack;
    for (Index band = 0; band < bands_; ++band) {
      pairwise(0, parts, stack, 0,
               [&](Index k, States& states) { states = partial[band * parts + k]; });
      finish(finisher, band, stack.front());
    }
  }

 private:
  using States = std::vector<Number>;    // [accumulator][line of the band], aligned for any state
  using Stack = std::array<States, 64>;  // one for each halving of an Index

  [[nodiscard]] std::byte* state(States& states, std::size_t accumulator, Index line = 0) const {
    return reinterpret_cast<std::byte*>(&states[starts_[accumulator]]) +
           line * reducers_[accumulator].state_bytes;
  }

  // Leaves the merged states of leaves `first` to `last` at stack[depth].
  template <class Leaf>
  void pairwise(Index first, Index last, Stack& stack, std::size_t depth, const Leaf& leaf) const {
    if (last - first == 1) {
      return leaf(first, stack[depth]);
    }
    const Index middle = first + (last - first) / 2;
    pairwise(first, middle, stack, depth, leaf);
    pairwise(middle, last, stack, depth + 1, leaf);
    for (std::size_t k = 0; k < reducers_.size(); ++k) {
      reducers_[k].merge(state(stack[depth], k), state(stack[depth + 1], k), lines_);
    }
  }

  void fold(Interpreter& body, const Block& tile, States& states) const {
    states.resize(static_cast<std::size_t>(starts_.back()));
    for (std::size_t k = 0; k < reducers_.size(); ++k) {
      reducers_[k].clear(state(states, k), lines_);
    }
    const Blocks blocks(tile, block_);
    for (Index position = 0; position < blocks.count(); ++position) {
      const Block block = blocks.at(position);
      body.compute(block);
      // Folding reads only the cache, and meanwhile memory would be idle.
      for (const ArrayRef& input : loop_.body.inputs) {
        prefetch_after(input, block, bindings_);
      }
      for (std::size_t k = 0; k < reducers_.size(); ++k) {
        const std::vector<Value>& operands = loop_.accumulators[k].operands;
        std::byte* first =
            state(states, k, loop_.reduce_to == ReduceTo::per_row ? block.top - tile.top : 0);
        if (vector_ != nullptr) {
          const Index increment = vector_->strided.col_stride;
          add_product(vector_->type, first, body.value(operands.front()), block.shape,
                      bindings_.pointer<std::byte>(vector_->address) +
                          block.left * increment * size_of(vector_->type),
                      increment);
        } else {
          reducers_[k].fold(first, body.value(operands.front()), body.value(operands.back()),
                            block.shape, loop_.reduce_to);
        }
      }
      body.store(block);
    }
  }

  void finish(Interpreter& finisher, Index band, States& states) const {
    const Index lines = std::min(lines_, loop_.result_count() - band * lines_);
    for (std::size_t k = 0; k < reducers_.size(); ++k) {
      reducers_[k].results(finisher.room_for_reduced(k), state(states, k), lines);
    }
    finisher.compute_and_store({band * lines_, 0, {lines, 1}});
  }

  const LoopKernel& loop_;
  const Bindings& bindings_;
  Shape block_;
  Blocks tiles_;
  const ArrayRef* vector_ = vector_factor(loop_, block_);
  Index bands_ = 1;
  Index lines_ = 1;  // of a full band
  std::vector<BlockReducer> reducers_;
  std::vector<Index> starts_{0};  // of each accumulator's states, and then their end
};

}  // namespace

void run_reduction(const LoopKernel& loop, Shape block, const Bindings& bindings) {
  Reduction(loop, block, bindings).run();
}

}  // namespace lazuli::detail::cpu_backend
