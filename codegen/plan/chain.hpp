// Orders a product of any number of factors by operation count.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

#include <span>
#include <utility>

namespace lazuli::detail {

// Plans every multiplication of the cheapest order but the last, and returns that one's factors.
std::pair<Place, Place> reduce_to_two_factors(std::span<const Place> factors, PlanData& plan);

}  // namespace lazuli::detail
