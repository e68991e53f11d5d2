#include <lazuli/codegen/cpu/interpreter.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

// Each line has its own state, which goes on from block to block.
template <class T, class State>
void scan_block(const T* terms, T* results, Shape block, bool goes_down, State* states) {
  using Carried = decltype(states->result());
  for (Index j = 0; j < block.cols; ++j) {
    for (Index i = 0; i < block.rows; ++i) {
      State& state = states[goes_down ? j : i];
      state = State::merge(state, State::of(device::Convert<Carried>::from(*terms++)));
      *results++ = device::Convert<T>::from(state.result());
    }
  }
}

template <class T, class State>
void scan_lines(const Scan& call, const Bindings& bindings) {
  constexpr Index block_size = 2048;
  const bool goes_down = call.lines == ReduceTo::per_col;
  const Index height = std::min(call.shape.rows, goes_down ? block_size : block_size / 8);
  const Blocks blocks({0, 0, call.shape}, {height, block_size / height});
  const Index bands = goes_down ? blocks.across() : blocks.down();
  parallel_ranges(bands, call.shape.size(), [&](Index first, Index last) {
    Interpreter terms(call.terms, bindings, blocks.full().size());
    Interpreter finish(call.finish, bindings, blocks.full().size());
    std::vector<State> states;
    for (Index band = first; band < last; ++band) {
      states.assign(goes_down ? blocks.full().cols : blocks.full().rows, State::none());
      for (Index k = 0; k < blocks.count() / bands; ++k) {
        const Block block = goes_down ? blocks.at(k, band) : blocks.at(band, k);
        scan_block(terms.results_of<T>(block), static_cast<T*>(finish.room_for_reduced(0)),
                   block.shape, goes_down, states.data());
        finish.compute_and_store(block);
      }
    }
  });
}

}  // namespace

void run(const Scan& call, const Bindings& bindings) {
  const auto scan = [&]<class E>(E /*zero*/) {
    call.reducer == Reducer::sum
        ? scan_lines<Computed<E>, device::Sum<Widened<E>>>(call, bindings)
        : scan_lines<Computed<E>, device::Product<Widened<E>>>(call, bindings);
  };
  is_integer(call.term_type()) ? scan(Index{}) : with_blas_type(call.term_type(), scan);
}

}  // namespace lazuli::detail::cpu_backend
