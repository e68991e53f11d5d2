#include "fourier.hpp"

#include <numbers>

namespace support {
namespace {

// Without the checks for infinities, which take most of the time.
Wide times(Wide a, Wide b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Index least_factor(Index n) {
  Index factor = 2;
  while (n % factor != 0) {
    ++factor;
  }
  return factor;
}

// The defining sum, split by the least factor of its length. It takes every `step`th element.
void transform(const Wide* x, Index step, const std::vector<Wide>& roots, Wide* spectrum) {
  const Index n = std::ssize(roots) / step;
  if (n == 1) {
    *spectrum = *x;
    return;
  }
  const Index parts = least_factor(n);
  const Index size = n / parts;
  std::vector<Wide> of_parts(static_cast<std::size_t>(n));
  for (Index part = 0; part < parts; ++part) {
    transform(x + part * step, step * parts, roots, &of_parts[part * size]);
  }
  for (Index k = 0; k < n; ++k) {
    Wide sum = 0;
    for (Index part = 0, at = k % size, turn = 0; part < parts; ++part, at += size) {
      sum += times(of_parts[at], roots[turn * step]);
      turn += turn + k < n ? k : k - n;
    }
    spectrum[k] = sum;
  }
}

}  // namespace

Reference resized(const Reference& x, Index rows, Index cols) {
  return Reference::NullaryExpr(
      rows, cols, [&](Index i, Index j) { return i < x.rows() && j < x.cols() ? x(i, j) : 0; });
}

Reference spectra_of(const Reference& x) {
  const Index n = x.rows();
  std::vector<Wide> roots(static_cast<std::size_t>(n));
  for (Index k = 0; k < n; ++k) {
    roots[k] = std::polar(1.0L, -2 * std::numbers::pi_v<long double> * k / n);
  }
  Reference spectra(n, x.cols());
  for (Index j = 0; j < x.cols(); ++j) {
    transform(x.data() + j * n, 1, roots, spectra.data() + j * n);
  }
  return spectra;
}

Reference signals_of(const Reference& spectra) {
  return 1.0L / spectra.rows() * spectra_of(spectra.conjugate()).conjugate();
}

Reference convolution_of(const Reference& x, const Reference& h) {
  Reference y = Reference::Zero(x.size() + h.size() - 1, 1);
  for (Index i = 0; i < x.size(); ++i) {
    for (Index j = 0; j < h.size(); ++j) {
      y(i + j) += times(x(i), h(j));
    }
  }
  return y;
}

long double share_of_bound(const Reference& actual, const Reference& expected, Index n,
                           long double eps) {
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols()) {
    return HUGE_VALL;
  }
  Index rough = n;
  for (const Index prime : {2, 3, 5, 7}) {
    while (rough % prime == 0) {
      rough /= prime;
    }
  }
  const long double bound = (rough == 1 ? 2 : 4) * eps * std::log2(2.0L * n);
  long double worst = 0;
  for (Index j = 0; j < actual.cols(); ++j) {
    const long double error = (actual.col(j) - expected.col(j)).norm();
    const long double share = error == 0 ? 0 : error / expected.col(j).norm() / bound;
    worst = std::isnan(share) ? HUGE_VALL : std::max(worst, share);
  }
  return worst;
}

}  // namespace support
