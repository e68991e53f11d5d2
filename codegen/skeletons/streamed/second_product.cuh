// Multiplies a streamed matrix, or the softmax of each of its rows, by a second factor.
#pragma once
#include <lazuli/codegen/skeletons/streamed/held_rows.cuh>

namespace lazuli::detail::device::streamed {

template <class Second, class Output>
struct ProductEnding {
  Second second;
  Output output;  // of columns × rows
};

template <class Second, class Output>
__device__ ProductEnding<Second, Output> product_ending(Second second, Output output) {
  return {second, output};
}

// A sink of the streamed kernel. A softmax takes its exponentials from the largest term so far, and
// scales down what it has whenever that grows.
template <Form F, class Piece, Weights W>
class SecondProduct {
 public:
  __device__ static bool ignores(float term) { return term == weightless(); }

  // The tile's columns go from `first` to `first + last`.
  __device__ void add(Run<float, F.cols / 2> terms, Index /*first*/, int last, Ring<F>& ring) {
    if (last < F.cols - 1) {
#pragma unroll
      for (int e = 0; e < Tile::size; ++e) {
        terms.at[e] = Tile::n_of(e) <= last ? terms.at[e] : weightless();
      }
    }
    if constexpr (W == Weights::softmax) {
      exponentiate(terms);
    }
    if constexpr (F.pieces == 1) {
      add_steps<F.cols / step_terms>(terms.at, sums_, true, ring);
    } else {
      // The tensor cores would round the running sums towards zero.
#pragma unroll
      for (int step = 0; step < F.cols / step_terms; ++step) {
        Sums part;
        add_steps<1>(terms.at + step * step_terms / 2, part, false, ring);
#pragma unroll
        for (int e = 0; e < Sums::size; ++e) {
          sums_.at[e] += part.at[e];
        }
      }
    }
  }

  __device__ void merge(SecondProduct other) {
    if constexpr (W == Weights::softmax) {
      const Run<float, 2> own = largest_;
      raise_to(other.largest_);
      other.raise_to(own);
      totals_ = {totals_.at[0] + other.totals_.at[0], totals_.at[1] + other.totals_.at[1]};
    }
#pragma unroll
    for (int e = 0; e < Sums::size; ++e) {
      sums_.at[e] += other.sums_.at[e];
    }
  }

  template <class Matrix, class Second, class Output>
  __device__ void finish(const Matrix& matrix, const ProductEnding<Second, Output>& ending) {
    const auto& [second, output] = ending;
    Run<float, 2> shares{1, 1};
#pragma unroll
    for (int which = 0; which < 2 && W == Weights::softmax; ++which) {
      shares.at[which] = 1 / over_quad(totals_.at[which], [](float a, float b) { return a + b; });
    }
    bool has_doubt = false;
#pragma unroll
    for (int e = 0; e < Sums::size; ++e) {
      has_doubt |= !isfinite(sums_.at[e]) && !is_nan(shares.at[row_of(e)]);
      sums_.at[e] *= shares.at[row_of(e)] * sum_scale<F>;
    }
    if (has_doubt) {
      sum_exactly(matrix, second, shares);
    }
#pragma unroll
    for (int e = 0; e < Sums::size; e += 2) {
      if (matrix.rows.has_row(row_of(e))) {
        store_pair(output, Sums::n_of(e), matrix.rows.row(row_of(e)), second.lines.end,
                   {sums_.at[e], sums_.at[e + 1]});
      }
    }
  }

 private:
  using Tile = Fragment<F.cols>;
  using Sums = Fragment<F.width>;
  using Largest = Extreme<float, End::highest>;

  __device__ static float weightless() { return W == Weights::softmax ? Largest::none().value : 0; }

  // The rough form is good to 20 bits, which is plenty for a 16-bit weight.
  __device__ static float exponential(float x) {
    if constexpr (F.pieces > 1) {
      return exp(x);
    } else {
      x *= 1.44269504F;  // NOLINT(modernize-use-std-numbers): kernels include no library
      asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
      return x;
    }
  }

  // While all of a row's terms are -∞, its weights are 0.
  [[nodiscard]] __device__ float offset_of(int which) const {
    return largest_.at[which] == weightless() ? 0 : largest_.at[which];
  }

  __device__ void raise_to(Run<float, 2> largest) {
    Run<float, 2> shrinkage;
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      const float before = largest_.at[which];
      largest_.at[which] = fmax(before, largest.at[which]);
      shrinkage.at[which] = exponential(before - offset_of(which));
      totals_.at[which] *= shrinkage.at[which];
    }
#pragma unroll
    for (int e = 0; e < Sums::size; ++e) {
      sums_.at[e] *= shrinkage.at[row_of(e)];
    }
  }

  __device__ void exponentiate(Run<float, Tile::size>& terms) {
    Run<float, 2> largest = largest_;
#pragma unroll
    for (int e = 0; e < Tile::size; ++e) {
      largest.at[row_of(e)] = fmax(largest.at[row_of(e)], terms.at[e]);
    }
#pragma unroll
    for (float& of_row : largest.at) {
      of_row = over_quad(of_row, [](float a, float b) { return fmaxf(a, b); });
    }
    raise_to(largest);
    Run<float, 2> totals{};
#pragma unroll
    for (int e = 0; e < Tile::size; ++e) {
      terms.at[e] = exponential(terms.at[e] - offset_of(row_of(e)));
      totals.at[row_of(e)] += terms.at[e];
    }
    totals_ = {totals_.at[0] + totals.at[0], totals_.at[1] + totals.at[1]};
  }

  template <int Steps>
  __device__ static void add_steps(const float* weights, Sums& sums, bool adds, Ring<F>& ring) {
    constexpr int instructions = Steps * instructions_in_a_step;
    HeldTerms held[F.pieces][instructions];
#pragma unroll
    for (int pair = 0; pair < 4 * instructions; ++pair) {
      float low = weights[2 * pair] * piece_scale<F>;
      float high = weights[2 * pair + 1] * piece_scale<F>;
#pragma unroll
      for (auto& piece : held) {
        piece[pair / 4].pairs[pair % 4] = matmul::take_pieces<Piece>(low, high);
      }
    }
#pragma unroll
    for (int k = 0; k < F.pieces * instructions; ++k) {
      held[k / instructions][k % instructions].settle();
    }
    sums.settle();
    static_assert(F.sharing == Sharing::freely || Steps * step_terms == F.cols);
    Turns<F>::wait();
    multiply_steps<F, Steps, F.width, Turn::goes_on>(ring, [&](int step, PieceTile second) {
      for_each_piece_product<F.pieces>([&](int p, int q, int k) {
        start_product<Piece>(sums, held[p][step * instructions_in_a_step + k],
                             second.after(q * F.width * PieceTile::row_bytes), k, adds);
        adds = true;
      });
    });
    sums.settle();
  }

  // An infinity has no pieces, and sums that are scaled up or not yet divided overflow early.
  template <class Matrix, class Second>
  __device__ void sum_exactly(const Matrix& matrix, const Second& second, Run<float, 2> shares) {
    sums_ = {};
#pragma unroll 1
    for (Index j = 0; j < second.real_terms(); ++j) {
      Run<float, 2> weights = matrix.exactly(j);
#pragma unroll
      for (int which = 0; which < 2 && W == Weights::softmax; ++which) {
        weights.at[which] = exp(weights.at[which] - offset_of(which)) * shares.at[which];
      }
#pragma unroll
      for (int e = 0; e < Sums::size; ++e) {
        const Index line = lesser<Index>(Sums::n_of(e), second.lines.end - 1);
        sums_.at[e] = fma(weights.at[row_of(e)], second.elements(j, line, 1)(0), sums_.at[e]);
      }
    }
  }

  template <class Output>
  __device__ static void store_pair(const Output& output, int j, Index i, Index width,
                                    Run<float, 2> pair) {
    using To = Convert<typename Output::Element>;
    if (j + 1 < width) {
      store_run(output, j, i,
                Run<typename Output::Element, 2>{To::from(pair.at[0]), To::from(pair.at[1])});
    } else if (j < width) {
      output(j, i) = To::from(pair.at[0]);
    }
  }

  Sums sums_;
  Run<float, 2> largest_{weightless(), weightless()};  // the same in all four lanes of a row
  Run<float, 2> totals_{};
};

}  // namespace lazuli::detail::device::streamed
