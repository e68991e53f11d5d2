// What the tests on several ranks share.
#pragma once

#include <lazuli/mpi.hpp>

#include <doctest/doctest.h>

namespace ranks {

using namespace lazuli;

const Group& group();

// The last leave some ranks without rows. A GPU has kernels to compile for each.
inline std::vector<Index> heights() {
  return default_device().is_gpu() ? std::vector<Index>{23, 3} : std::vector<Index>{23, 7, 3, 1};
}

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
           return a == b || (std::isnan(a.real()) && std::isnan(b.real())) ||
                  std::abs(a - b) / (1 + std::abs(b)) <= 1e-9;
         });
}

// Arrays with n rows or members on that device, and small ones that every rank has whole.
struct Data {
  Data(Index its_rows, Device device, Layout layout = col_major);

  Index n;
  Matrix<double> X;  // these two have 4 columns
  Matrix<double> Y;
  Matrix<double> A;  // square
  Vector<double> y;
  Vector<Index> labels;  // below 3
  Sparse<double> S;      // square, with a band and an entry in each far corner
  Sparse<double> T;      // like X
  Batch<double> Q;       // these two have members like W
  Batch<double> R;
  Matrix<double> W;  // 4 by 4
  Matrix<double> C;  // 3 by 4
  Vector<double> w;
};

Sparse<double> laplacian(Index side);

// It is the same on every rank, and goes when this does.
class SharedFolder {
 public:
  SharedFolder();
  SharedFolder(const SharedFolder&) = delete;
  SharedFolder& operator=(const SharedFolder&) = delete;
  ~SharedFolder();

  std::filesystem::path operator/(const char* name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

inline bool gathers(const Plan& plan) {
  return std::ranges::count(plan.rewrites(), Rewrite::Kind::gathering, &Rewrite::kind) > 0;
}

enum class Gathering : std::uint8_t { barred, allowed };

// The result goes to a new array and, if it has rows, to a whole and a split one that exist.
template <class Formula>
void check_formula(const char* text, Gathering gathering, const Formula& formula) {
  for (const Index n : heights()) {
    INFO(doctest::String(text), " on ", n, " rows");
    const Data whole(n, default_device());
    const Data split(n, group().split(), n == 7 || n == 3 ? row_major : col_major);
    auto wanted = eval(formula(whole));
    auto found = eval(formula(split));
    CHECK(agree(found, wanted));
    if (gathering == Gathering::barred && n == heights().front()) {
      CHECK_FALSE(gathers(explain(found, formula(split))));
    }
    if constexpr (!ScalarExpression<decltype(wanted)>) {
      for (const Device device : {default_device(), group().split()}) {
        auto placed = wanted.to(device);
        placed.fill(0);
        placed = formula(split);
        CHECK(agree(placed, wanted));
      }
    }
  }
}

}  // namespace ranks

// Both check a formula of `d`. The first also checks that no rank needs all of a split value.
#define CHECK_SPLIT(...) \
  check_formula(#__VA_ARGS__, Gathering::barred, [](const Data& d) { return __VA_ARGS__; })
#define CHECK_GATHERED(...) \
  check_formula(#__VA_ARGS__, Gathering::allowed, [](const Data& d) { return __VA_ARGS__; })
