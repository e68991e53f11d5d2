// Checks a gradient against finite differences of the exact loss, along a random direction.
#include "trial.hpp"

#include "exact/bounded.hpp"

#include <lazuli/core/text.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace trials {

void Trial::check_gradient(Exact& x, const std::function<Exact()>& loss,
                           const std::function<void()>& statement) {
  const Placed& gradient = destinations_.at(0);
  std::vector<Number> direction;
  gradient.placement.for_each([&](Index, Index, Index) { direction.push_back(dice_.number()); });
  if (!is_complex(x.type())) {
    std::ranges::transform(direction, direction.begin(), [](Number z) { return z.real(); });
  }
  const Exact start = x;
  const auto loss_at = [&](long double distance) {
    std::vector<exact::Bounded> members;
    members.reserve(start.count());
    for (Index k = 0; k < start.count(); ++k) {
      members.push_back(start.member(k));
    }
    auto step = direction.begin();
    gradient.placement.for_each([&](Index i, Index j, Index k) {
      members[k].value(i, j) += distance * exact::Wide(*step++);
    });
    Exact::Members moved;
    for (const exact::Bounded& member : members) {
      moved.push_back(std::make_shared<const exact::Bounded>(member));
    }
    x = Exact(start.kind(), start.type(), moved);
    return loss().member()(0, 0);
  };
  constexpr long double step = 0x1p-26;
  const exact::Element here = loss_at(0);
  const auto ahead = static_cast<double>((loss_at(step).value - here.value).real() / step);
  const auto behind = static_cast<double>((here.value - loss_at(-step).value).real() / step);
  // The two slopes differ at a kink, and there the gradient may be either.
  const double bound = std::abs(ahead - behind) + 1e3 * here.error + 1e-9 * here.magnitude;
  run_each_way(statement, [&] {
    double slope = 0;
    double size = 0;
    auto along = direction.begin();
    gradient.placement.for_each([&](Index i, Index j, Index k) {
      const Number term =
          std::conj(gradient.memory->after(gradient.placement.position(i, j, k))) * *along++;
      slope += term.real();
      size += std::abs(term);
    });
    if (std::isfinite(bound) && !(std::abs(slope - ahead) <= bound + 1e-6 * size)) {
      throw Mismatch(lazuli::detail::text(std::setprecision(17), "the gradient gives the slope ",
                                          slope, ", which is not within ", bound, " of ", ahead));
    }
    ++tally_.elements;
    tally_.sharp += bound <= std::fmax(std::abs(ahead) / 10, 1e-6) ? 1 : 0;
  });
}

}  // namespace trials
