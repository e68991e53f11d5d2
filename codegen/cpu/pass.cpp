// Cuts a pass into blocks, and deals them to threads. The cuts depend on sizes alone, so the number
// of threads does not change a result.
#include <lazuli/codegen/cpu/interpreter.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/reducers.hpp>
#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/codegen/kernels/device/indexing.cuh>
#include <lazuli/codegen/plan/generated.hpp>

#include <algorithm>

namespace lazuli::detail::cpu_backend {
namespace {

using device::divide_up;

class Blocks {
 public:
  explicit Blocks(const Pass& pass) : whole_(pass.shape) {
    constexpr Index block_size = 1024;
    // Squares keep both grains in cache when the layouts are mixed.
    const bool is_mixed =
        std::ranges::count(pass.body.inputs, Accessor::transposed, accessor_for) > 0;
    const Index tallest = is_mixed ? std::max<Index>(64, block_size / whole_.cols) : block_size;
    full.rows = std::min(whole_.rows, tallest);
    full.cols = std::min(whole_.cols, block_size / full.rows);
    down = divide_up(whole_.rows, full.rows);
    across = divide_up(whole_.cols, full.cols);
  }

  [[nodiscard]] Block at(Index i, Index j) const {
    const Index top = i * full.rows;
    const Index left = j * full.cols;
    return {top,
            left,
            {std::min(full.rows, whole_.rows - top), std::min(full.cols, whole_.cols - left)}};
  }

  [[nodiscard]] Block at(Index k) const { return at(k % down, k / down); }

  Shape full;
  Index down;
  Index across;

 private:
  Shape whole_;
};

// The blocks that share results form a band. Their states are merged pairwise, so a sum's error
// grows like log n.
class Reduction {
 public:
  Reduction(const Pass& pass, const Bindings& bindings)
      : pass_(pass), bindings_(bindings), blocks_(pass) {
    if (pass.keep != Keep::nothing) {
      bands_ = pass.keep == Keep::rows ? blocks_.down : blocks_.across;
      lines_ = pass.keep == Keep::rows ? blocks_.full.rows : blocks_.full.cols;
    }
    std::ranges::transform(pass.accumulators, std::back_inserter(reducers_), reducer_for);
  }

  void run() const {
    constexpr Index enough_tasks = 64;
    const Index length = blocks_.down * blocks_.across / bands_;
    const Index parts = std::min(length, divide_up(enough_tasks, bands_));
    std::vector<States> partial(parts > 1 ? static_cast<std::size_t>(bands_ * parts) : 0);

    parallel_ranges(bands_ * parts, pass_.shape.size(), [&](Index first_task, Index last_task) {
      Interpreter body(pass_.body, bindings_, blocks_.full.size());
      Interpreter finisher(pass_.finish, bindings_, lines_);
      Stack stack;
      for (Index task = first_task; task < last_task; ++task) {
        const Index band = task / parts;
        const Index first = length * (task % parts) / parts;
        const Index last = length * (task % parts + 1) / parts;
        pairwise(band, first, last, stack, 0,
                 [&](Index k, States& states) { fold(body, band, k, states); });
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
    Interpreter finisher(pass_.finish, bindings_, lines_);
    Stack stack;
    for (Index band = 0; band < bands_; ++band) {
      pairwise(band, 0, parts, stack, 0,
               [&](Index k, States& states) { states = partial[band * parts + k]; });
      finish(finisher, band, stack.front());
    }
  }

 private:
  using States = std::vector<Number>;    // [accumulator][line of the band]
  using Stack = std::array<States, 64>;  // one for each halving of an Index

  [[nodiscard]] Index start_of(std::size_t accumulator) const {
    return static_cast<Index>(accumulator) * lines_ * words_per_state;
  }

  [[nodiscard]] Index lines_in(Index band) const {
    return std::min(lines_, pass_.result_count() - band * lines_);
  }

  // Leaves the merged states of leaves `first` to `last` at stack[depth].
  template <class Leaf>
  void pairwise(Index band, Index first, Index last, Stack& stack, std::size_t depth,
                const Leaf& leaf) const {
    stack[depth].resize(start_of(reducers_.size()));
    if (last - first == 1) {
      return leaf(first, stack[depth]);
    }
    const Index middle = first + (last - first) / 2;
    pairwise(band, first, middle, stack, depth, leaf);
    pairwise(band, middle, last, stack, depth + 1, leaf);
    for (std::size_t k = 0; k < reducers_.size(); ++k) {
      reducers_[k].merge(&stack[depth][start_of(k)], &stack[depth + 1][start_of(k)],
                         lines_in(band));
    }
  }

  void fold(Interpreter& body, Index band, Index position, States& states) const {
    const Block block = pass_.keep == Keep::rows ? blocks_.at(band, position)
                                                 : blocks_.at(band * blocks_.down + position);
    body.compute(block);
    for (std::size_t k = 0; k < reducers_.size(); ++k) {
      const std::vector<Value>& operands = pass_.accumulators[k].operands;
      const void* positions = operands.size() > 1 ? body.value(operands.back()) : nullptr;
      reducers_[k].fold(&states[start_of(k)], body.value(operands.front()),
                        static_cast<const Index*>(positions), block.shape, pass_.keep);
    }
    body.store(block);
  }

  void finish(Interpreter& finisher, Index band, const States& states) const {
    for (std::size_t k = 0; k < reducers_.size(); ++k) {
      reducers_[k].results(finisher.room_for_reduced(k), &states[start_of(k)], lines_in(band));
    }
    finisher.compute_and_store({band * lines_, 0, {lines_in(band), 1}});
  }

  const Pass& pass_;
  const Bindings& bindings_;
  Blocks blocks_;
  Index bands_ = 1;
  Index lines_ = 1;
  std::vector<BlockReducer> reducers_;
};

}  // namespace

void run(const Pass& call, const Bindings& bindings) {
  if (call.reduces()) {
    return Reduction(call, bindings).run();
  }
  const Blocks blocks(call);
  parallel_ranges(blocks.down * blocks.across, call.shape.size(), [&](Index first, Index last) {
    Interpreter body(call.body, bindings, blocks.full.size());
    for (Index k = first; k < last; ++k) {
      body.compute_and_store(blocks.at(k));
    }
  });
}

}  // namespace lazuli::detail::cpu_backend
