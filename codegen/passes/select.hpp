// The tables that choose how a group is run. The first row that applies is taken. A row only asks
// questions, and passes/emit has the code for each answer.
#pragma once

#include <lazuli/codegen/routines/blas/accepts.hpp>
#include <lazuli/codegen/routines/blas/geam.hpp>
#include <lazuli/codegen/routines/blas/products.hpp>

namespace lazuli::detail {

enum class RunAs : std::uint8_t { routine, product, tiles, scan, copy, sum, loop };

struct Selection {
  RunAs how;
  Routine routine = Routine::fused;  // the label of a loop
};

Selection select_root(Expr root, const ArrayRef& target);

// The tiled product or the scan that this formula is the epilogue of, if it is one.
std::optional<Expr> core_in(Expr x, Operation core);

// alpha*A + beta*B is the vendor's geam unless there is a reason against it. Some reasons are known
// before the terms are in memory.
std::optional<std::string_view> reason_against_geam(Expr sum, const ArrayRef& target, Job job);
std::optional<std::string_view> reason_against_geam(const std::vector<ScaledArray>& terms,
                                                    const ArrayRef& target,
                                                    const Planning& planning);
// The terms of such a sum, without those that are zero.
std::vector<Term> terms_of_sum(Expr sum);

enum class ProductRoutine : std::uint8_t {
  biased,
  rank_2k,
  rank_k,
  triangle,
  structured,
  thin,
  symmetric,
  general
};

struct ProductSite {
  Expr call;
  Multiplication product;
  std::optional<ArrayRef> a;  // if the factor is an array, or a dense wrapper of one
  std::optional<ArrayRef> b;
  const ArrayRef& target;

  [[nodiscard]] const ProductTerm& term() const { return call.get<ProductTerm>(); }
  [[nodiscard]] Product arrays() const {
    return {term().alpha, a.value(), b.value(), term().beta, target};
  }
};

ProductRoutine select_product(const ProductSite& site);

}  // namespace lazuli::detail
