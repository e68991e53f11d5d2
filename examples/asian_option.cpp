// Prices an Asian call by Monte Carlo. Its payoff depends on the mean price along a path, and has
// no closed form. That on the geometric mean has one, which checks the paths and cuts the variance.
#include <lazuli/lazuli.hpp>

#include <cmath>
#include <iostream>
#include <numbers>

using namespace lazuli;

namespace {

constexpr double spot = 100;
constexpr double strike = 100;
constexpr double rate = 0.05;
constexpr double volatility = 0.2;
constexpr double years = 1;
constexpr Index dates = 64;
constexpr double dt = years / dates;
constexpr double drift = rate - volatility * volatility / 2;

// The logarithm of the geometric mean is normal, so Black and Scholes's formula applies.
double geometric_price() {
  const auto normal = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double centre = std::log(spot) + drift * dt * (dates + 1) / 2;
  const double spread = volatility * std::sqrt(dt * (dates + 1) * (2 * dates + 1) / (6 * dates));
  const double d = (centre - std::log(strike)) / spread;
  return std::exp(-rate * years) *
         (std::exp(centre + spread * spread / 2) * normal(d + spread) - strike * normal(d));
}

}  // namespace

int main() try {
  constexpr Index paths = 100000;

  // Each row is a path of geometric Brownian motion.
  const auto steps = drift * dt + volatility * std::sqrt(dt) * randn<double>(paths, dates, Seed{1});
  const Matrix<double> S = spot * exp(cumsum(steps, per_row));

  const auto payoff = [](const auto& average) {
    return std::exp(-rate * years) * max(average - strike, 0);
  };
  const Vector<double> arithmetic = payoff(mean(S, per_row));
  const Vector<double> geometric = payoff(exp(mean(log(S), per_row)));
  const auto standard_error = [](const auto& x) { return stddev(x).value() / std::sqrt(paths); };

  const double price = mean(arithmetic - geometric).value() + geometric_price();
  std::cout << "The price is " << price << " ± " << standard_error(arithmetic - geometric)
            << ". On the geometric mean it is " << mean(geometric).value() << " ± "
            << standard_error(geometric) << ", and exactly " << geometric_price() << ".\n";
  const bool agrees =
      std::abs(mean(geometric).value() - geometric_price()) < 4 * standard_error(geometric);
  return agrees && all_of(arithmetic >= geometric).value() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
