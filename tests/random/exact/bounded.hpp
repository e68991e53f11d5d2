// One matrix of exact values, and how far a computed one may be from it.
#pragma once

#include "exact.hpp"

#include <Eigen/Core>

#include <functional>
#include <limits>

namespace exact {

using Wide = std::complex<long double>;
using Values = Eigen::Matrix<Wide, Eigen::Dynamic, Eigen::Dynamic>;
using Bounds = Eigen::MatrixXd;

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Element {
  Wide value;
  // What |value| would be if no terms cancelled. Rounding errors are relative to it, in whatever
  // order a sum is added and however a product is grouped or multiplied out.
  double magnitude = 0;
  double error = 0;

  static Element exactly(Wide value);
};

struct Bounded {
  Values value;
  Bounds magnitude;
  Bounds error;

  static Bounded of(Index rows, Index cols, const std::function<Element(Index, Index)>& element);

  [[nodiscard]] Index rows() const { return value.rows(); }
  [[nodiscard]] Index cols() const { return value.cols(); }
  // A size of 1 stretches.
  [[nodiscard]] Element operator()(Index i, Index j) const;
};

// The epsilon of the type's arithmetic, which for 16-bit elements is float's.
double epsilon(ElementType type);

// Adds the error of `steps` epsilons of arithmetic, and of storing the result.
Element rounded(Element element, double steps, ElementType type);

ElementType coarser(ElementType a, ElementType b);

Exact array_of(Bounded member, ElementType type);
Exact as_scalar(const Exact& one_by_one);

// Apply a function to each member, or pair of members.
Exact each_member(const Exact& a, const std::function<Bounded(const Bounded&)>& function);
Exact each_member(const Exact& a, const Exact& b,
                  const std::function<Bounded(const Bounded&, const Bounded&)>& function);

// The function gets each member as a matrix whose columns are its lines.
Exact along(Axis axis, const Exact& a, const std::function<Exact(const Exact&)>& on_columns);

Exact each_element(const Exact& a, const std::function<Element(const Element&)>& function);

// The same elements, said to be of that type.
Exact retyped(const Exact& a, ElementType type);

}  // namespace exact
