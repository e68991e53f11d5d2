// Scans, sorts and statistics, a column at a time.
#include "bounded.hpp"

#include <algorithm>
#include <numeric>

namespace exact {
namespace {

using Line = std::vector<Element>;

// The function keeps the length of each line.
Exact each_line(const Exact& a, Axis axis, const std::function<void(Line&)>& change) {
  return along(axis, a, [&](const Exact& columns) {
    const Bounded& x = columns.member();
    std::vector<Line> lines(x.cols());
    for (Index j = 0; j < x.cols(); ++j) {
      for (Index i = 0; i < x.rows(); ++i) {
        lines[j].push_back(x(i, j));
      }
      change(lines[j]);
    }
    return array_of(Bounded::of(x.rows(), x.cols(), [&](Index i, Index j) { return lines[j][i]; }),
                    a.type());
  });
}

// No order statistic moves further than the element that moves most.
double largest_error(const Line& line) {
  double error = 0;
  for (const Element& element : line) {
    error = std::isfinite(element.error) ? std::max(error, element.error) : unbounded;
  }
  return error;
}

std::vector<Index> order_of(const Line& line, Direction direction) {
  std::vector<Index> order(line.size());
  std::iota(order.begin(), order.end(), 0);
  if (largest_error(line) != unbounded) {
    std::ranges::sort(order, {}, [&](Index k) {
      const auto value = line[k].value.real();
      return std::pair{direction == lazuli::ascending ? value : -value, k};
    });
  }
  return order;
}

Exact spread(const Exact& results, Axis axis) {
  return axis == lazuli::per_col ? each_row(results) : each_col(results);
}

}  // namespace

Exact cumsum(const Exact& a, Axis axis) {
  return each_line(a, axis, [&](Line& line) {
    Element total{};
    for (Element& term : line) {
      total = {total.value + term.value, total.magnitude + term.magnitude,
               total.error + term.error};
      term = rounded(total, static_cast<double>(line.size()), a.type());
    }
  });
}

Exact cumprod(const Exact& a, Axis axis) {
  return each_line(a, axis, [&](Line& line) {
    Wide value = 1;
    long double magnitude = 1;
    long double reach = 1;
    for (Element& term : line) {
      value *= term.value;
      magnitude *= term.magnitude;
      reach *= static_cast<long double>(term.magnitude) + term.error;
      term =
          rounded({value, static_cast<double>(magnitude), static_cast<double>(reach - magnitude)},
                  2 * static_cast<double>(line.size()), a.type());
    }
  });
}

Exact diff(const Exact& a, Axis axis) {
  return along(axis, a, [](const Exact& x) {
    const Index rows = x.member().rows() - 1;
    return x.block(1, 0, rows, x.member().cols()) - x.block(0, 0, rows, x.member().cols());
  });
}

Exact sort(const Exact& a, Axis axis, Direction direction) {
  return each_line(a, axis, [&](Line& line) {
    const double error = largest_error(line);
    Line sorted;
    for (const Index k : order_of(line, direction)) {
      sorted.push_back({line[k].value, line[k].magnitude, error});
    }
    line = sorted;
  });
}

// A position is unbounded where rounding could exchange two neighbours.
Exact argsort(const Exact& a, Axis axis, Direction direction) {
  return each_line(a, axis, [&](Line& line) {
    const double error = largest_error(line);
    const std::vector<Index> order = order_of(line, direction);
    Line places;
    for (const Index k : order) {
      places.push_back(Element::exactly(static_cast<long double>(k)));
    }
    for (std::size_t k = 1; k < order.size(); ++k) {
      if (error != 0 && !(std::abs(line[order[k]].value - line[order[k - 1]].value) > 2 * error)) {
        places[k].error = places[k - 1].error = unbounded;
      }
    }
    line = places;
  });
}

Exact quantile(const Exact& a, double q, Axis axis) {
  const Exact sorted =
      sort(axis == lazuli::per_row ? a : a.t(), lazuli::per_row, lazuli::ascending);
  const double place = q * static_cast<double>(sorted.member().cols() - 1);
  const auto low = static_cast<Index>(place);
  const double weight = place - static_cast<double>(low);
  return cast(1 - weight, a.type()) * sorted.col(low) +
         cast(weight, a.type()) * sorted.col(low + 1);
}

Exact var(const Exact& a, Axis axis) {
  const Exact roughly = a - spread(mean(a, axis), axis);
  const Exact deviations = roughly - spread(mean(roughly, axis), axis);
  const auto n =
      static_cast<double>(axis == lazuli::per_col ? a.member().rows() : a.member().cols());
  return mean(pow(abs(deviations), 2), axis) / ((n - 1) / n);
}

Exact softmax(const Exact& a, Axis axis) {
  const Exact weights = exp(a - spread(max(a, axis), axis));
  return weights / spread(sum(weights, axis), axis);
}

Exact searchsorted(const Exact& sorted, const Exact& v) {
  const Exact none = constant(0, v.member().rows(), sorted.member().rows(), unrounded);
  return count(none + (v > each_row(sorted)), lazuli::per_row);
}

}  // namespace exact
