// Interprets the terms of a band of rows, a buffer of positions at a time. The bands depend on
// sizes alone, so the number of threads does not change a result.
#include <lazuli/codegen/cpu/interpreter.hpp>
#include <lazuli/codegen/cpu/operations.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/codegen/steps/shared/row_support.cuh>
#include <lazuli/codegen/steps/sparse_rows.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

constexpr Index rows_in_a_band = 512;
constexpr Index terms_in_a_buffer = 2048;

// For each accumulator, so many states.
class StateArrays {
 public:
  StateArrays(std::span<const Accumulator> accumulators, Index count) {
    for (const Accumulator& accumulator : accumulators) {
      reducers.push_back(reducer_for(accumulator));
      memory_.emplace_back(device::divide_up(count * reducers.back().state_bytes, sizeof(Number)));
    }
  }

  [[nodiscard]] std::byte* at(std::size_t k, Index line = 0) {
    return reinterpret_cast<std::byte*>(memory_[k].data()) + line * reducers[k].state_bytes;
  }

  void clear(Index count) {
    for (std::size_t k = 0; k < reducers.size(); ++k) {
      reducers[k].clear(at(k), count);
    }
  }

  // Merges so many of the other's states into these.
  void merge(Index first, StateArrays& other, Index other_first, Index count) {
    for (std::size_t k = 0; k < reducers.size(); ++k) {
      reducers[k].merge(at(k, first), other.at(k, other_first), count);
    }
  }

  // Pairwise, into the first.
  void merge_all(Index count) {
    for (; count > 1; count -= count / 2) {
      merge(0, *this, count - count / 2, count / 2);
    }
  }

  std::vector<BlockReducer> reducers;

 private:
  std::vector<std::vector<Number>> memory_;  // aligned for any state
};

// Folds the terms at the positions that it is given into the states of their rows.
class TermFolder {
 public:
  TermFolder(const LoopKernel& loop, const SparseRows& rows, const Bindings& bindings)
      : states(loop.accumulators, rows_in_a_band),
        loop_(loop),
        rows_(rows),
        bindings_(bindings),
        body_(loop.body, bindings, terms_in_a_buffer) {}

  void start(Index top) {
    top_ = top;
    states.clear(rows_in_a_band);
  }

  // The entry is -1 outside the first pattern.
  void add(Index i, Index j, int entry) {
    is_[count_] = i;
    js_[count_] = j;
    entries_[count_] = entry;
    if (++count_ == terms_in_a_buffer) {
      flush();
    }
  }

  void flush() {
    body_.compute_gathered(count_, [&](const ArrayRef& input, void* room) { load(input, room); });
    for (Index first = 0, end = 0; first < count_; first = end) {
      while (end < count_ && is_[end] == is_[first]) {
        ++end;
      }
      for (std::size_t k = 0; k < states.reducers.size(); ++k) {
        const std::vector<Value>& operands = loop_.accumulators[k].operands;
        states.reducers[k].fold(
            states.at(k, is_[first] - top_), values_from(first, operands.front()),
            values_from(first, operands.back()), {end - first, 1}, ReduceTo::scalar);
      }
    }
    count_ = 0;
  }

  StateArrays states;

 private:
  [[nodiscard]] const void* values_from(Index first, Value value) const {
    return static_cast<const std::byte*>(body_.value(value)) +
           first * size_of(loop_.body.program[value].type);
  }

  void load(const ArrayRef& input, void* room) const {
    const std::optional<Address> values = values_in_order(input, rows_);
    if (!values) {
      const std::array<const void*, 3> positions{is_.data(), js_.data(), nullptr};
      return gather_at(input, positions.data(), count_, room, bindings_);
    }
    with_blas_type(input.type, [&]<class T>(T zero) {
      const T* const stored = bindings_.pointer<T>(*values);
      std::transform(entries_.begin(), entries_.begin() + count_, static_cast<T*>(room),
                     [&](int entry) { return entry < 0 ? zero : stored[entry]; });
    });
  }

  const LoopKernel& loop_;
  const SparseRows& rows_;
  const Bindings& bindings_;
  Interpreter body_;
  Index top_ = 0;
  Index count_ = 0;
  std::vector<Index> is_ = std::vector<Index>(terms_in_a_buffer);
  std::vector<Index> js_ = is_;
  std::vector<int> entries_ = std::vector<int>(terms_in_a_buffer);
};

// One thread's work on the states of whole rows.
class BandReducer {
 public:
  BandReducer(const SparseLoop& call, const Bindings& bindings)
      : call_(call), terms_(call.terms, call.rows(), bindings) {
    for (const SparseRows& rows : call.support.patterns) {
      patterns_.push_back(bindings.pattern(rows));
    }
    if (call.background) {
      background_.emplace(*call.background, call.rows(), bindings);
    }
  }

  StateArrays& reduce(Index top, Index rows) {
    const device::RowSupport support{patterns_.data(), static_cast<int>(patterns_.size()),
                                     call_.band()};
    const device::CsrPattern& first = patterns_.front();
    others_.clear();
    terms_.start(top);
    for (Index i = top; i < top + rows; ++i) {
      for (int entry = first.starts[i]; entry < first.starts[i + 1]; ++entry) {
        terms_.add(i, first.cols[entry], entry);
      }
      others_.push_back(call_.terms.shape.cols -
                        support.visit_others(i, [&](Index j) { terms_.add(i, j, -1); }));
    }
    terms_.flush();
    if (background_) {
      add_background(top, support, *background_);
    }
    return terms_.states;
  }

 private:
  // A term is doubled again and again, and taken in for each bit of its count.
  void add_background(Index top, const device::RowSupport& support, TermFolder& background) {
    const Index rows = std::ssize(others_);
    background.start(top);
    for (Index line = 0; line < rows; ++line) {
      if (others_[line] > 0) {
        background.add(top + line, support.first_gap(top + line), -1);
      }
    }
    background.flush();
    for (Index bit = 1; bit <= call_.terms.shape.cols; bit *= 2) {
      for (Index first = 0, end = 0; first < rows; first = end + 1) {
        for (end = first; end < rows && (others_[end] & bit) != 0;) {
          ++end;
        }
        if (end > first) {
          terms_.states.merge(first, background.states, first, end - first);
        }
      }
      background.states.merge(0, background.states, 0, rows);
    }
  }

  const SparseLoop& call_;
  std::vector<device::CsrPattern> patterns_;
  TermFolder terms_;
  std::optional<TermFolder> background_;
  std::vector<Index> others_;  // how many positions of each row are outside the support
};

void write_results(StateArrays& states, const Block& block, Interpreter& after) {
  for (std::size_t k = 0; k < states.reducers.size(); ++k) {
    states.reducers[k].results(after.room_for_reduced(k), states.at(k), block.shape.rows);
  }
  after.compute_and_store(block);
}

}  // namespace

void run(const SparseLoop& call, const Bindings& bindings) {
  const Shape shape = call.terms.shape;
  const Blocks bands({0, 0, {shape.rows, 1}}, {rows_in_a_band, 1});
  const bool is_whole = call.terms.reduce_to == ReduceTo::scalar;
  StateArrays of_bands(call.terms.accumulators, is_whole ? bands.count() : 0);
  of_bands.clear(is_whole ? bands.count() : 0);
  parallel_ranges(bands.count(), call.support.entries(shape) + shape.rows,
                  [&](Index first, Index last) {
                    BandReducer reducer(call, bindings);
                    Interpreter after(call.after.body, bindings, rows_in_a_band);
                    for (Index k = first; k < last; ++k) {
                      const Block band = bands.at(k);
                      StateArrays& states = reducer.reduce(band.top, band.shape.rows);
                      if (is_whole) {
                        states.merge_all(band.shape.rows);
                        of_bands.merge(k, states, 0, 1);
                      } else {
                        write_results(states, band, after);
                      }
                    }
                  });
  if (is_whole) {
    Interpreter after(call.after.body, bindings, 1);
    of_bands.merge_all(bands.count());
    write_results(of_bands, {0, 0, {1, 1}}, after);
  }
}

}  // namespace lazuli::detail::cpu_backend
