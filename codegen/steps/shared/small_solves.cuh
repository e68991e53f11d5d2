// Factorisations of one member of a batch, which is n×n and lies column by column. Where a kernel
// knows n, the arrays are registers, so rows are exchanged by comparing and never by indexing.
#pragma once
#include <lazuli/codegen/steps/shared/row_scales.cuh>

namespace lazuli::detail::device {

enum class BatchMethod : unsigned char {
  lu,          // X = inv(A)*B
  cholesky,    // X = L, where A = L*L'
  substitute,  // X = inv(A*A')*B, where A is such an L
};

enum class Outcome : unsigned char { fine, not_finite, singular, indefinite, unconverged };

// Of the factors that a method solves with.
LAZULI_SHARED constexpr Factored factored_by(BatchMethod method) {
  return method == BatchMethod::lu ? Factored::lu : Factored::cholesky;
}

template <class T>
LAZULI_SHARED T not_a_number() {
  const T zero{};
  const T nan = real(zero) / real(zero);
  return nan * nan;  // in both parts
}

template <class T>
LAZULI_SHARED void exchange_if(bool wanted, T& a, T& b) {
  const T old = a;
  a = wanted ? b : a;
  b = wanted ? old : b;
}

// With partial pivoting. As in LINPACK, an exchange leaves the finished columns alone.
template <class T>
LAZULI_SHARED Outcome factor_lu(Index n, T* a, int* pivots) {
  const auto size = [](T element) { return rough_size(element); };
  bool is_singular = false;
  LAZULI_UNROLL
  for (Index k = 0; k < n; ++k) {
    T* column = a + k * n;
    int pivot = static_cast<int>(k);
    auto largest = size(column[k]);
    LAZULI_UNROLL
    for (Index i = k + 1; i < n; ++i) {
      pivot = size(column[i]) > largest ? static_cast<int>(i) : pivot;
      largest = fmax(largest, size(column[i]));
    }
    pivots[k] = pivot;
    is_singular = is_singular || largest == 0 || isinf(largest);
    LAZULI_UNROLL
    for (Index j = k; j < n; ++j) {
      T* other = a + j * n;
      LAZULI_UNROLL
      for (Index i = k + 1; i < n; ++i) {
        exchange_if(i == pivot, other[k], other[i]);
      }
      LAZULI_UNROLL
      for (Index i = k + 1; i < n; ++i) {
        other[i] = j == k ? other[i] / other[k] : multiply_add(-column[i], other[k], other[i]);
      }
    }
  }
  return is_singular ? Outcome::singular : Outcome::fine;
}

template <class T>
LAZULI_SHARED void solve_lu(Index n, const T* a, const int* pivots, T* x) {
  LAZULI_UNROLL
  for (Index k = 0; k < n; ++k) {
    LAZULI_UNROLL
    for (Index i = k + 1; i < n; ++i) {
      exchange_if(static_cast<int>(i) == pivots[k], x[k], x[i]);
    }
    LAZULI_UNROLL
    for (Index i = k + 1; i < n; ++i) {
      x[i] = multiply_add(-a[i + k * n], x[k], x[i]);
    }
  }
  LAZULI_UNROLL
  for (Index k = n - 1; k >= 0; --k) {
    x[k] = x[k] / a[k + k * n];
    LAZULI_UNROLL
    for (Index i = 0; i < k; ++i) {
      x[i] = multiply_add(-a[i + k * n], x[k], x[i]);
    }
  }
}

// It reads and writes the lower triangle.
template <class T>
LAZULI_SHARED Outcome factor_cholesky(Index n, T* a) {
  bool is_definite = true;
  LAZULI_UNROLL
  for (Index k = 0; k < n; ++k) {
    T* column = a + k * n;
    is_definite = is_definite && real(column[k]) > 0;
    const auto root = sqrt(real(column[k]));
    LAZULI_UNROLL
    for (Index i = k; i < n; ++i) {
      column[i] = i == k ? T{root} : column[i] / root;
    }
    LAZULI_UNROLL
    for (Index j = k + 1; j < n; ++j) {
      LAZULI_UNROLL
      for (Index i = j; i < n; ++i) {
        a[i + j * n] = multiply_add(-column[i], conj(column[j]), a[i + j * n]);
      }
    }
  }
  return is_definite ? Outcome::fine : Outcome::indefinite;
}

template <class T>
LAZULI_SHARED void solve_cholesky(Index n, const T* l, T* x) {
  LAZULI_UNROLL
  for (Index k = 0; k < n; ++k) {
    x[k] = x[k] / real(l[k + k * n]);
    LAZULI_UNROLL
    for (Index i = k + 1; i < n; ++i) {
      x[i] = multiply_add(-l[i + k * n], x[k], x[i]);
    }
  }
  LAZULI_UNROLL
  for (Index k = n - 1; k >= 0; --k) {
    LAZULI_UNROLL
    for (Index i = k + 1; i < n; ++i) {
      x[k] = multiply_add(-conj(l[i + k * n]), x[i], x[k]);
    }
    x[k] = x[k] / real(l[k + k * n]);
  }
}

// The test of pivots.cuh, for one thread. With so few terms, the largest of each row stands for
// all.
template <class T>
struct SmallPivots {
  using R = decltype(real(T{}));
  using Limits = PivotLimits<R>;

  Factored how;
  Index n;
  const T* factors;
  const int* swaps;  // null if they have moved the rows of L too
  T* x;
  T* y;

  [[nodiscard]] LAZULI_SHARED bool are_singular() const {
    bool is_singular = false;
    LAZULI_NO_UNROLL
    for (int k = first_suspect(); k < n; ++k) {
      const R error = relative_error(k);
      is_singular = is_singular || (error * Limits::margin >= 1 && isfinite(error));
    }
    return is_singular;
  }

 private:
  [[nodiscard]] LAZULI_SHARED T upper(Index i, Index j) const {
    return how == Factored::lu ? factors[i + j * n] : factors[j + i * n];
  }

  // Or n, if there is none.
  [[nodiscard]] LAZULI_SHARED int first_suspect() const {
    // Cholesky's pivots are the squares of its diagonal.
    const R limit = how == Factored::lu ? Limits::cancellation : sqrt(Limits::cancellation);
    auto first = static_cast<int>(n);
    LAZULI_UNROLL
    for (Index k = n - 1; k > 0; --k) {
      R largest = 0;
      LAZULI_UNROLL
      for (Index i = 0; i < k; ++i) {
        largest = fmax(largest, rough_size(upper(i, k)));
      }
      first = largest > limit * rough_size(upper(k, k)) ? static_cast<int>(k) : first;
    }
    return first;
  }

  // Sets x(m), and returns the largest term of row m of U*x.
  [[nodiscard]] LAZULI_SHARED R step_in_u(Index m, int k) const {
    T sum{};
    R largest = 0;
    LAZULI_UNROLL
    for (Index j = m + 1; j < n; ++j) {
      sum = sum + upper(m, j) * x[j];
      largest = fmax(largest, rough_size(upper(m, j) * x[j]));
    }
    x[m] = m == k ? T{1} : -sum / upper(m, m);
    return fmax(largest, rough_size(upper(m, m) * x[m]));
  }

  // The same for y and L, where it also undoes the exchange of step m.
  [[nodiscard]] LAZULI_SHARED R step_in_l(Index m, int k) const {
    T sum{};
    R largest = 0;
    LAZULI_UNROLL
    for (Index i = m + 1; i < n; ++i) {
      sum = sum + factors[i + m * n] * y[i];
      largest = fmax(largest, rough_size(factors[i + m * n] * y[i]));
    }
    y[m] = m == k ? T{1} : -sum;
    largest = fmax(largest, rough_size(y[m]));
    LAZULI_UNROLL
    for (Index i = m + 1; i < n && swaps != nullptr; ++i) {
      exchange_if(static_cast<int>(i) == swaps[m], y[m], y[i]);
    }
    return largest;
  }

  // Past row k, x and y are zeros, which add nothing.
  [[nodiscard]] LAZULI_SHARED R relative_error(int k) const {
    R pivot = 1;
    R error = 0;
    LAZULI_UNROLL
    for (Index m = n - 1; m >= 0; --m) {
      // Row k has only the pivot. Reading that by its position would take the factors out of
      // registers.
      const R largest = step_in_u(m, k);
      pivot = m == k ? largest : pivot;
      const R right = largest / pivot;
      error += right * (how == Factored::lu ? step_in_l(m, k) : right);
    }
    return error * Limits::roundoff;
  }
};

// One member, with room for its factors, its pivots, two columns and a scale for each row.
template <class T>
struct SmallSystem {
  using R = decltype(real(T{}));

  BatchMethod method;
  Index n;
  T* factors;
  int* pivots;
  T* column;
  R* scales;
  Outcome outcome = Outcome::fine;
  bool has_scaled_rows = false;

  template <class A>
  LAZULI_SHARED void factorise(const A& a) {
    LAZULI_UNROLL
    for (Index j = 0; j < n; ++j) {
      LAZULI_UNROLL
      for (Index i = 0; i < n; ++i) {
        factors[i + j * n] = method == BatchMethod::lu || i >= j ? a(i, j) : T{};
      }
    }
    bool all_finite = true;
    if (method != BatchMethod::lu || !has_ordinary_rows()) {
      LAZULI_UNROLL
      for (Index e = 0; e < n * n; ++e) {
        all_finite = all_finite && is_finite(factors[e]);
      }
      if (method == BatchMethod::lu) {
        scale_rows();
      }
    }
    if (method != BatchMethod::substitute) {
      outcome =
          method == BatchMethod::lu ? factor_lu(n, factors, pivots) : factor_cholesky(n, factors);
      outcome = all_finite ? outcome : Outcome::not_finite;
    }
    if (method != BatchMethod::cholesky && outcome == Outcome::fine &&
        SmallPivots<T>{factored_by(method), n, factors, pivots, column, column + n}
            .are_singular()) {
      outcome = Outcome::singular;
    }
  }

  // B, with its rows scaled as A's were. The scales are found again, because keeping them would
  // take registers from every member.
  template <class A, class B>
  [[nodiscard]] LAZULI_SHARED auto scaled_like(const A& a, const B& b) const {
    return [a, b, this](Index i, Index j) {
      const auto row = [&](Index k) { return a(i, k); };
      return has_scaled_rows ? b(i, j) * (1 / binade(size_of_line(n, row))) : b(i, j);
    };
  }

  // Column j of X, or NaN if the factorisation failed.
  template <class B, class X>
  LAZULI_SHARED void write_column(Index j, const B& b, const X& x) {
    LAZULI_UNROLL
    for (Index i = 0; i < n; ++i) {
      column[i] = method == BatchMethod::cholesky ? factors[i + j * n] : b(i, j);
    }
    if (method == BatchMethod::lu) {
      solve_lu(n, factors, pivots, column);
    } else if (method == BatchMethod::substitute) {
      solve_cholesky(n, factors, column);
    }
    LAZULI_UNROLL
    for (Index i = 0; i < n; ++i) {
      x(i, j) = outcome == Outcome::fine ? column[i] : not_a_number<T>();
    }
  }

 private:
  // Whether they are finite and about even. One sum of each row shows both.
  [[nodiscard]] LAZULI_SHARED bool has_ordinary_rows() const {
    R total = 0;
    R least = Extreme<R, End::lowest>::none().value;
    LAZULI_UNROLL
    for (Index i = 0; i < n; ++i) {
      R row = rough_size(factors[i]);
      LAZULI_UNROLL
      for (Index j = 1; j < n; ++j) {
        row += rough_size(factors[i + j * n]);
      }
      total += row;
      least = fmin(least, row);
    }
    return total / (1 << 2 * even_rows_reach) < least;
  }

  LAZULI_SHARED void scale_rows() {
    LAZULI_UNROLL
    for (Index i = 0; i < n; ++i) {
      scales[i] = size_of_line(n, [&](Index j) { return factors[i + j * n]; });
    }
    const auto column_size = [&](Index j) {
      return size_of_line(n, [&](Index i) { return factors[i + j * n]; });
    };
    has_scaled_rows = choose_row_scales(n, scales, column_size, Alone{});
    LAZULI_UNROLL
    for (Index i = 0; i < n; ++i) {
      LAZULI_UNROLL
      for (Index j = 0; j < n; ++j) {
        factors[i + j * n] = factors[i + j * n] * (1 / scales[i]);
      }
    }
  }
};

}  // namespace lazuli::detail::device
