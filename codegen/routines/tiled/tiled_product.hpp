// Plans a product for our own kernels on the tensor cores.
#pragma once

#include <lazuli/codegen/steps/source.hpp>
#include <lazuli/codegen/target/tiling.hpp>

namespace lazuli::detail {

struct TiledFactor {
  // Its one result is an element. Its arrays may be batches.
  Stage elements;
  std::optional<Triangle> triangle = {};  // outside which it has only zeros
  Index count = 1;                        // of its members
};

struct TiledFactors {
  ProductWork work;
  TiledFactor a;
  TiledFactor b;
  std::optional<Symmetry> symmetry = {};  // of their product
};

// In bytes, of every column or row along memory. If it has gaps in both, that of a dense copy.
Index alignment_of_lines(const ArrayRef& array);

// `finish` has one output, and its accumulator 0 is an element of a*b.
void plan_tiled_product(TiledFactors factors, Stage finish, PlanData& plan);

}  // namespace lazuli::detail
