// What the tests on several ranks share.
#pragma once

#include <lazuli/mpi.hpp>

#include <doctest/doctest.h>

namespace ranks {

using namespace lazuli;

const Group& group();

// The last leave some of five ranks without rows.
inline constexpr std::array<Index, 4> heights{23, 7, 3, 1};

template <class Array>
bool is_split(const Array& array) {
  return array.region().split() != nullptr;
}

// Both are read on the host, so that no comparison depends on the work that it tests.
template <Expression A, Expression B>
bool agree(const A& found, const B& wanted) {
  const auto ours = found.to_host();
  const auto theirs = wanted.to_host();
  return found.rows() == wanted.rows() &&
         std::ranges::equal(ours, theirs, [](std::complex<double> a, std::complex<double> b) {
           return a == b || std::abs(a - b) <= 1e-9 * (1 + std::abs(b));
         });
}

// Arrays with n rows on that device, and small ones that every rank has whole.
struct Data {
  Data(Index its_rows, Device device, Layout layout = col_major)
      : n(its_rows), X(n, 4, layout, device), Y(n, 4, device), y(n, device), labels(n, device) {
    X = randn<double>(n, 4, Seed{1});
    Y = randn<double>(n, 4, Seed{2});
    y = randu<double>(n, Seed{3});
    labels = randi(0, 3, n, Seed{4});
  }

  Index n;
  Matrix<double> X;
  Matrix<double> Y;
  Vector<double> y;
  Vector<Index> labels;
  Matrix<double> W = randn<double>(4, 4, Seed{5}) + 4 * eye();
  Matrix<double> C = randn<double>(3, 4, Seed{6});
  Vector<double> w = randn<double>(4, Seed{7});
};

}  // namespace ranks
