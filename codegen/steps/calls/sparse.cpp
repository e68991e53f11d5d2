#include <lazuli/codegen/steps/calls/sparse.hpp>

namespace lazuli::detail {

device::Band SparseLoop::band() const {
  const auto [below, above] = support.band.value_or(Bandwidth{-1, -1});
  return {terms.shape.rows, terms.shape.cols, below, above};
}

std::vector<ArrayRef> SparseLoop::gathered() const {
  Accesses all = terms.accesses();
  if (background) {
    all.add(background->body);
  }
  for (ArrayRef& input : all.inputs) {
    input.is_gathered = true;
  }
  return all.inputs;
}

Accesses SparseLoop::accesses() const {
  Accesses all{{}, gathered()};
  all.add(after.body);
  all.add(after.finish);
  return all;
}

Index SparseLoop::flops() const {
  LoopKernel visited = terms;
  visited.shape = {support.entries(terms.shape), 1};
  return visited.flops() + after.flops();
}

}  // namespace lazuli::detail
