#include "contents.hpp"

#include "exact/bounded.hpp"

#include <cmath>

namespace trials {
namespace {

Number dominant(Number random) { return {1.25 + random.real() / 4, random.imag() / 4}; }

// A random matrix of these has a 2-norm near a third.
Number minor(Number random, Index order) { return random / (5 * std::sqrt(order)); }

}  // namespace

Elements general(Sizes /*sizes*/) {
  return [](Index, Index, Number random) { return random; };
}

Elements unread(Sizes /*sizes*/) {
  return [](Index, Index, Number) { return unusable; };
}

Elements regular(Sizes sizes) {
  return [=](Index i, Index j, Number random) {
    return i == (j + 1) % sizes.rows ? dominant(random) : minor(random, sizes.rows);
  };
}

Elements definite(Sizes sizes) {
  return [=](Index i, Index j, Number random) {
    const auto angle = static_cast<double>(i - j);
    return i == j ? dominant(random).real()
                  : minor(std::polar(1.0, angle), sizes.rows * sizes.rows);
  };
}

Contents times(double scale, const Contents& contents) {
  return [=](Sizes sizes) -> Elements {
    return [=, element = contents(sizes)](Index i, Index j, Number random) {
      return scale * element(i, j, random);
    };
  };
}

// The wrapper is applied to storage that holds its own positions, to see where each one goes.
Contents stored_for(const std::function<exact::Exact(const exact::Exact&)>& wrapper) {
  return [=](Sizes sizes) -> Elements {
    const auto labelled = [&](Index i, Index j) {
      return exact::Element{{-1.0L - static_cast<long double>(i + j * sizes.rows), 1}};
    };
    const exact::Values labels =
        wrapper(array_of(exact::Bounded::of(sizes.rows, sizes.cols, labelled), exact::unrounded))
            .member()
            .value;

    enum class Role : std::uint8_t { unused, off_diagonal, diagonal, real_diagonal };
    std::vector<Role> roles(sizes.rows * sizes.cols);
    for (Index j = 0; j < labels.cols(); ++j) {
      for (Index i = 0; i < labels.rows(); ++i) {
        const Role on_diagonal = labels(i, j).imag() == 0 ? Role::real_diagonal : Role::diagonal;
        if (const auto position = static_cast<Index>(-1 - labels(i, j).real()); position >= 0) {
          roles[position] = i == j ? on_diagonal : Role::off_diagonal;
        }
      }
    }
    return [=, order = labels.rows()](Index i, Index j, Number random) {
      switch (roles[i + j * sizes.rows]) {
        case Role::off_diagonal:
          return minor(random, order);
        case Role::diagonal:
          return dominant(random);
        case Role::real_diagonal:
          return Number(dominant(random).real(), unusable.imag());
        case Role::unused:
          break;
      }
      return unusable;
    };
  };
}

Contents unless_zero(const exact::Exact& coefficient, const Contents& contents) {
  return coefficient.is_zero_coefficient() ? unread : contents;
}

}  // namespace trials
