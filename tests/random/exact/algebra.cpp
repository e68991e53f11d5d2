// Products, solves and spectra. A factorisation is exact for a slightly different matrix, and the
// bounds say what that difference does to the result.
#include "bounded.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>

#include <cmath>

namespace exact {
namespace {

Bounds magnitudes(const Values& values) { return values.cwiseAbs().cast<double>(); }

Bounded all_rounded(const Bounded& x, double steps, ElementType type) {
  return Bounded::of(x.rows(), x.cols(),
                     [&](Index i, Index j) { return rounded(x(i, j), steps, type); });
}

Bounded within(const Values& values, double error, ElementType type) {
  return all_rounded(
      {values, magnitudes(values), Bounds::Constant(values.rows(), values.cols(), error)}, 1, type);
}

double highest(const Bounds& bounds) { return bounds.size() == 0 ? 0 : bounds.maxCoeff(); }

// At least the 2-norm.
double operator_norm(const Bounds& bounds) {
  return std::sqrt(highest(bounds.rowwise().sum()) * highest(bounds.colwise().sum()));
}

// The backward error of a factorisation, which can fill in the zeros of its matrix.
Bounds perturbation(const Bounded& a, ElementType type) {
  const auto n = static_cast<double>(std::max(a.rows(), a.cols()));
  const double fill = highest(a.magnitude) / std::sqrt(n);
  return a.error.array() + (2 * n + 8) * epsilon(type) * (a.magnitude.array() + fill);
}

Values inverse_of(const Values& a) { return a.size() == 0 ? a : a.partialPivLu().inverse(); }

// How much the determinant may change, as a share of itself.
double determinant_doubt(const Bounded& a, ElementType type) {
  return std::expm1(
      2 * magnitudes(inverse_of(a.value)).transpose().cwiseProduct(perturbation(a, type)).sum());
}

Wide determinant_of(const Values& a) { return a.size() == 0 ? 1 : a.partialPivLu().determinant(); }

Values eigenvalues_of(const Values& hermitian) {
  if (hermitian.size() == 0) {
    return Values::Zero(0, 1);
  }
  return Eigen::SelfAdjointEigenSolver<Values>(hermitian, Eigen::EigenvaluesOnly)
      .eigenvalues()
      .cast<Wide>();
}

Exact least_squares(const Exact& a, const Exact& b) {
  const Bounded& x = a.member();
  const Values pseudo_inverse = inverse_of(x.value.adjoint() * x.value) * x.value.adjoint();
  const double reach = operator_norm(magnitudes(pseudo_inverse));
  const double doubt = 3 * reach * reach * operator_norm(perturbation(x, a.type()));
  const Exact solution = array_of(within(pseudo_inverse, 0, a.type()), a.type()) * b;
  Bounded widened = solution.member();
  widened.error.rowwise() += doubt * b.member().magnitude.colwise().norm();
  return array_of(widened, solution.type());
}

Exact scalar_of(const Element& element, ElementType type) {
  return as_scalar(array_of(Bounded::of(1, 1, [&](Index, Index) { return element; }), type));
}

}  // namespace

Exact operator*(const Exact& a, const Exact& b) {
  if (a.is_zero_coefficient() || b.is_zero_coefficient()) {
    return each_element(a % b, [](const Element&) { return Element{}; });
  }
  if (a.kind() == Exact::Kind::scalar || b.kind() == Exact::Kind::scalar) {
    return a % b;
  }
  return each_member(a, b, [&](const Bounded& x, const Bounded& y) {
    return all_rounded({x.value * y.value, x.magnitude * y.magnitude,
                        x.error * (y.magnitude + y.error) + x.magnitude * y.error},
                       static_cast<double>(x.cols()) + 3, coarser(a.type(), b.type()));
  });
}

Exact spd(const Exact& a) { return a; }

Exact inv(const Exact& a) {
  return each_member(a, [&](const Bounded& x) {
    const Values inverse = inverse_of(x.value);
    const Bounds magnitude = magnitudes(inverse);
    const Bounds relative = magnitude * perturbation(x, a.type());
    if (!(highest(relative.rowwise().sum()) < 0.5)) {
      return within(inverse, unbounded, a.type());
    }
    return Bounded{inverse, magnitude, 2 * relative * magnitude};
  });
}

Exact solve(const Exact& a, const Exact& b) {
  const bool is_tall = a.count() > 0 && a.member().rows() > a.member().cols();
  return is_tall ? least_squares(a, b) : inv(a) * b;
}

Exact det(const Exact& a) {
  Element value = Element::exactly(determinant_of(a.member().value));
  value.error = value.magnitude * determinant_doubt(a.member(), a.type());
  return scalar_of(rounded(value, static_cast<double>(a.member().rows()), a.type()), a.type());
}

Exact logdet(const Exact& a) {
  const auto n = static_cast<double>(a.member().rows());
  const long double value = std::log(std::abs(determinant_of(a.member().value)));
  const double magnitude = std::abs(static_cast<double>(value)) + n;
  return scalar_of(
      rounded({value, magnitude, determinant_doubt(a.member(), a.type())}, n, a.type()), a.type());
}

// By Weyl's inequality, neither kind of value moves by more than the norm of the perturbation.
Eigh eigh(const Exact& hermitian) {
  return {each_member(hermitian, [&](const Bounded& x) {
    return within(eigenvalues_of(x.value), operator_norm(perturbation(x, hermitian.type())),
                  hermitian.type());
  })};
}

Svd svd(const Exact& a) {
  return {each_member(a, [&](const Bounded& x) {
    // The eigenvalues of [0 Aᴴ; A 0] are the singular values, their negatives and zeros.
    Values joined = Values::Zero(x.rows() + x.cols(), x.rows() + x.cols());
    joined.bottomLeftCorner(x.rows(), x.cols()) = x.value;
    return within(eigenvalues_of(joined).bottomRows(std::min(x.rows(), x.cols())).reverse(),
                  operator_norm(perturbation(x, a.type())), a.type());
  })};
}

}  // namespace exact
