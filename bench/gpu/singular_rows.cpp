// How often a solve is refused as singular, over families that are and families that are not.
#include "gpu_bench.hpp"

#include <iomanip>

namespace bench {
namespace {

using namespace lazuli;

// The matrices of one trial. They are made in double, on the GPU, and rounded.
template <class E>
class Trial {
 public:
  Trial(Device device, std::uint64_t number) : device_(device), seed_(100 * number) {}

  Matrix<double> normal(Index rows, Index cols) { return randn<double>(rows, cols, Seed{++seed_}); }

  // Of small whole numbers, so that it is exact.
  Matrix<double> of_lower_rank(Index n) {
    return round(2 * normal(n, n - 1)) * round(2 * normal(n - 1, n));
  }

  Matrix<double> scaled_unevenly(const Matrix<double>& A) {
    const auto powers = [&](Index n) { return eval(pow(2.0, round(5 * normal(n, 1).col(0)))); };
    return A % each_col(powers(A.rows())) % each_row(powers(A.cols()));
  }

  // The singular values fall evenly in their logarithms, to a hundred roundings.
  Matrix<double> hard(Index rows, Index cols) {
    const Matrix<double> U = qr(normal(rows, cols)).Q();
    return U * diagmat(falling(cols)) * eval(qr(normal(cols, cols)).Q());
  }

  Matrix<double> hard_and_definite(Index n) {
    const Matrix<double> U = qr(normal(n, n)).Q();
    return U * diagmat(falling(n)) * U.t();
  }

  void solves(const Matrix<double>& A) const {
    const Matrix<E> M = placed(A);
    eval(solve(M, M.col(0))).fill(0);
  }

  void solves_definite(const Matrix<double>& A) const {
    const Matrix<E> M = placed(A);
    eval(solve(spd(M), M.col(0))).fill(0);
  }

  void solves_gram(const Matrix<double>& A) const {
    const Matrix<E> M = placed(A);
    eval(solve(M.t() * M, M.row(0).t())).fill(0);
  }

  void solves_in_a_batch(const Matrix<double>& A) const {
    const Matrix<E> M = placed(A);
    const Scope scope{device_};
    eval(solve(Batch<E>(2, M.rows(), M.cols()) + M, M.col(0))).fill(0);
  }

 private:
  static Vector<double> falling(Index n) {
    return pow(100.0 * std::numeric_limits<E>::epsilon(), linspace<double>(0, 1, n));
  }

  [[nodiscard]] Matrix<E> placed(const Matrix<double>& A) const {
    return eval(cast<E>(A)).to(device_);
  }

  Device device_;
  std::uint64_t seed_;
};

constexpr int trials = 200;

template <class E>
std::string share_refused(Device device, const std::vector<Index>& sizes, const auto& family) {
  int refused = 0;
  for (std::size_t k = 0; k < trials; ++k) {
    try {
      Trial<E> trial(device, k);
      family(trial, sizes[k % sizes.size()]);
    } catch (const NumericalError&) {
      ++refused;
    }
  }
  return text(std::setprecision(3), 100.0 * refused / trials, '%');
}

void row(const char* name, const std::vector<Index>& sizes, const auto& family) {
  print_cells({name, sizes.size() == 1 ? text(sizes[0]) : text(sizes[0], " to ", sizes.back()),
               share_refused<float>(Device::cpu(), sizes, family),
               share_refused<double>(Device::cpu(), sizes, family),
               share_refused<float>(Device::gpu(), sizes, family),
               share_refused<double>(Device::gpu(), sizes, family)});
}

void heading(const char* title) {
  print_heading(title, "| Family | Size | CPU, float | CPU, double | GPU, float | GPU, double |",
                "|---|---|--:|--:|--:|--:|");
}

}  // namespace

void run_singular_rows() {
  const GpuBench gpu;
  const std::vector<Index> orders{3, 8, 32, 128, 300};
  const std::vector<Index> members{3, 6, 8, 20};
  const std::vector<Index> heights{10, 100, 1000, 10'000, 100'000};

  heading("Singular matrices that are refused");
  row("A product of whole numbers, one rank short", orders,
      [](auto& trial, Index n) { trial.solves(trial.of_lower_rank(n)); });
  row("A product one rank short, with rows and columns scaled", orders,
      [](auto& trial, Index n) { trial.solves(trial.scaled_unevenly(trial.of_lower_rank(n))); });
  row("A product one rank short, in a batch", members,
      [](auto& trial, Index n) { trial.solves_in_a_batch(trial.of_lower_rank(n)); });
  row("A few whole numbers in each row, of which one is the sum of two", orders,
      [](auto& trial, Index n) {
        Matrix<double> A =
            round(3 * trial.normal(n, n)) % (abs(trial.normal(n, n)) * n < 4) + 7 * eye();
        A.row(n - 1) = A.row(0) + A.row(1);
        trial.solves(A);
      });
  row("A graph's Laplacian, as `spd`", orders, [](auto& trial, Index n) {
    const Matrix<double> weights = ceil(abs(3 * trial.normal(n, n)));
    const Matrix<double> W = weights + weights.t();
    trial.solves_definite(diagmat(sum(W, per_row)) - W);
  });
  row("`Z.t()*Z`, with one row too few", orders,
      [](auto& trial, Index n) { trial.solves_gram(trial.normal(n - 1, n)); });
  const auto design = [](auto& trial, Index rows) -> Matrix<double> {
    const Matrix<double> dummy = cast<double>(trial.normal(rows, 1) > 0.3);
    return hstack(ones<double>(rows, 1), trial.normal(rows, 3), dummy, 1 - dummy);
  };
  row("Least squares on an intercept and both dummies", heights,
      [&](auto& trial, Index rows) { trial.solves(design(trial, rows)); });
  row("An intercept and both dummies, by the normal equations", heights,
      [&](auto& trial, Index rows) { trial.solves_gram(design(trial, rows)); });
  const auto with_constant = [](auto& trial, Index rows) -> Matrix<double> {
    return hstack(ones<double>(rows), trial.normal(1, 1).at(0, 0) * ones<double>(rows));
  };
  row("Least squares on an intercept and a constant", heights,
      [&](auto& trial, Index rows) { trial.solves(with_constant(trial, rows)); });
  row("An intercept and a constant, by the normal equations", heights,
      [&](auto& trial, Index rows) { trial.solves_gram(with_constant(trial, rows)); });

  heading("Regular matrices that are refused");
  row("Normal random elements", orders,
      [](auto& trial, Index n) { trial.solves(trial.normal(n, n)); });
  row("Normal random elements, large", {1024},
      [](auto& trial, Index n) { trial.solves(trial.normal(n, n)); });
  row("Normal random elements, with rows and columns scaled", orders,
      [](auto& trial, Index n) { trial.solves(trial.scaled_unevenly(trial.normal(n, n))); });
  row("A condition number of 0.01/ε", orders,
      [](auto& trial, Index n) { trial.solves(trial.hard(n, n)); });
  row("A condition number of 0.01/ε, in a batch", members,
      [](auto& trial, Index n) { trial.solves_in_a_batch(trial.hard(n, n)); });
  row("A condition number of 0.01/ε, as `spd`", orders,
      [](auto& trial, Index n) { trial.solves_definite(trial.hard_and_definite(n)); });
  row("A condition number of 0.01/ε, in least squares on 6 columns", heights,
      [](auto& trial, Index rows) { trial.solves(trial.hard(rows, 6)); });
}

}  // namespace bench
