// Elementwise formulas whose loads are started long before their values are needed.
#pragma once
#include <lazuli/codegen/element/element.cuh>
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/steps/shared/tiling.cuh>

namespace lazuli::detail::device::matmul {

// Only the first `count` elements of the run exist.
template <int W, class Accessor>
__device__ auto load_some(const Accessor& from, Index i, Index j, int count) {
  Run<typename Accessor::Element, W> run{};
  if (count == W) {
    run = load_run<W>(from, i, j);
  } else {
#pragma unroll
    for (int e = 0; e < W - 1; ++e) {
      if (e < count) {
        run.at[e] = load_run<1>(from, i + e, j).at[0];
      }
    }
  }
  return run;
}

template <class Element, class... Runs>
__device__ auto applied_to(Element element, Runs... runs) {
  return [=]([[maybe_unused]] int e) { return element(runs.at[e]...); };
}

// Calling the formula loads a run of W elements of each input. It gives a function that computes
// element e from those.
template <int W, class Element, class... Inputs>
__device__ auto formula(Element element, Inputs... inputs) {
  return [=]([[maybe_unused]] Index i, [[maybe_unused]] Index j, [[maybe_unused]] int count) {
    return applied_to(element, load_some<W>(inputs, i, j, count)...);
  };
}

// start(k) gives a function that finishes its work. All are started first, so their loads overlap.
template <int Count, int First = 0, class Start, class... Finish>
__device__ void overlapped(const Start& start, const Finish&... finish) {
  if constexpr (First < Count) {
    overlapped<Count, First + 1>(start, finish..., start(First));
  } else {
    (finish(), ...);
  }
}

// The kernels move the terms of a line in units of so many reals.
inline constexpr int unit_terms = 8;
using Unit = Run<float, unit_terms>;

// A panel of a factor as a real matrix. Zeros follow its last term, and its last line repeats. A
// complex product is a real one with twice the terms, and twice the lines on the left:
//
//   left line 2i        re -im  ...        right line j    re  im  ...
//   left line 2i + 1    im  re  ...
template <int Reals, int LinesEach, class Formula>
struct Factor {
  Formula elements;
  Span terms;
  Span lines;

  [[nodiscard]] __device__ Index real_terms() const { return terms.size() * Reals; }
  [[nodiscard]] __device__ Index real_lines() const { return lines.size() * LinesEach; }

  // Starts the loads of a unit, and gives a function that computes it.
  template <Bounds Terms>
  [[nodiscard]] __device__ auto fetch(Index real_term, Index real_line) const {
    constexpr int width = unit_terms / Reals;
    const Index term = terms.first + real_term / Reals;
    const Index line = lesser(lines.first + real_line / LinesEach, lines.end - 1);
    const int count =
        Terms == Bounds::inside ? width : static_cast<int>(lesser<Index>(terms.end - term, width));
    const auto element = elements(term, line, count);
    return [=] {
      Unit unit;
#pragma unroll
      for (int e = 0; e < width; ++e) {
        const auto x = e < count ? element(e) : decltype(element(e)){};
        unit.at[Reals * e] = real(x);
        if constexpr (Reals == 2) {
          const bool is_odd = real_line % LinesEach != 0;
          unit.at[2 * e] = is_odd ? x.im : x.re;
          const float of_left = is_odd ? x.re : -x.im;
          unit.at[2 * e + 1] = LinesEach == 1 ? x.im : of_left;
        }
      }
      return unit;
    };
  }
};

// The generated code gives a function from a member to its formula, for each factor.
template <ProductForm F, class Left, class Right>
struct Factors {
  Panel panel;
  Left left_of;
  Right right_of;

  [[nodiscard]] __device__ auto left(Index layer) const {
    return Factor<F.reals, F.reals, decltype(left_of(0))>{left_of(panel.layers.first + layer),
                                                          panel.terms, panel.rows};
  }
  [[nodiscard]] __device__ auto right(Index layer) const {
    return Factor<F.reals, 1, decltype(right_of(0))>{right_of(panel.layers.first + layer),
                                                     panel.terms, panel.cols};
  }
};

template <ProductForm F, class Left, class Right>
__device__ Factors<F, Left, Right> factors(const Panel& panel, Left left, Right right) {
  return {panel, left, right};
}

}  // namespace lazuli::detail::device::matmul
