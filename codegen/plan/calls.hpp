// What a back end is asked to do. Both back ends implement every call. No size is 0.
#pragma once

#include <lazuli/codegen/plan/blas_calls.hpp>
#include <lazuli/codegen/plan/solver_calls.hpp>
#include <lazuli/codegen/plan/structured_calls.hpp>

#include <variant>
#include <vector>

namespace lazuli::detail {

struct Copy {
  Address from;
  Address to;
  Index bytes;
};

enum class Direction : std::uint8_t { forward, inverse };

// Complex, contiguous and unscaled; in place if the addresses agree.
struct Fft {
  ElementType type;
  Index n;
  Direction direction;
  Address from;
  Address to;
};

// An element program with its arrays, which all have one shape. Every input is read before any
// output is written, so an output may coincide with an input.
struct Stage {
  Program program;
  std::vector<Place> inputs;
  std::vector<Coefficient> numbers;
  std::vector<Place> outputs;
  std::vector<Value> results;  // one for each output
};

// Runs `body` on each element of `shape`. If it has accumulators, it then runs `finish` on each
// of their results, which form a column.
struct Pass {
  Shape shape;
  Stage body = {};
  Keep keep = Keep::nothing;
  std::vector<Accumulator> accumulators = {};
  Stage finish = {};
  // Chosen last, when no more passes will be merged into this one.
  PatchShape patch = {};
  Grid grid = {};

  [[nodiscard]] bool reduces() const { return !accumulators.empty(); }
  [[nodiscard]] Index result_count() const {
    if (keep == Keep::nothing) {
      return 1;
    }
    return keep == Keep::rows ? shape.rows : shape.cols;
  }
};

// Their joint state has to fit in a thread's registers and a block's shared memory.
inline constexpr std::size_t most_accumulators = 4;

using Call = std::variant<Copy, Geam, Gemm, Gemv, Dot, Syrk, Trmm, Trsm, MappedProduct,
                          Substitution, SparseProduct, Factorise, Getrs, Ormqr, Check, Fft, Pass>;

}  // namespace lazuli::detail
