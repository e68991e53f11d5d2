#include <lazuli/codegen/target/density.hpp>

#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {

bool is_mostly_zeros(Expr x) {
  const std::optional<Bandwidth> band = x.band();
  return is_band_or_sparse(x) || (band && !is_diagonal(kind_of(x)) &&
                                  is_worth_band_storage(x.shape(), band->below + 1 + band->above));
}

double density_of(Expr x) {
  if (!is_mostly_zeros(x)) {
    return 1;
  }
  const std::optional<Bandwidth> band = x.band();
  const Index elements =
      band ? (band->below + 1 + band->above) * x.shape().cols : x.get<Wrapper>().sparsity.nonzeros;
  return std::min(1.0, static_cast<double>(elements) /
                           static_cast<double>(std::max<Index>(x.shape().size(), 1)));
}

}  // namespace lazuli::detail
