#include <lazuli/codegen/passes/select.hpp>

#include <lazuli/codegen/steps/arrays.hpp>

namespace lazuli::detail {
namespace {

template <class Site, class Answer>
struct Rule {
  bool (*applies)(const Site& site);
  Answer answer;
};

template <class Site, class Answer>
std::optional<Answer> first_answer(std::initializer_list<Rule<Site, Answer>> rules,
                                   const Site& site) {
  const auto rule =
      std::ranges::find_if(rules, [&](const Rule<Site, Answer>& row) { return row.applies(site); });
  return rule != rules.end() ? std::optional(rule->answer) : std::nullopt;
}

struct RootSite {
  Expr x;
  const ArrayRef& target;
};

// A product or a loop that was stored is there for the loop that follows it.
bool is_geam_term(Expr term) {
  const Expr core = core_of(term);
  if (core.is(Operation::stored)) {
    return core[0].is(Role::routine) || kind_of(core[0]) == FactorKind::inverse;
  }
  return core.rank() != Rank::scalar &&
         (is_zero(core) || core.is(Operation::transform) || is_in_memory(core));
}

bool is_sum_of_arrays(const RootSite& site) {
  const Expr x = site.x;
  if (x.is(Operation::operand)) {
    return x.flip().conjugated || (x.flip().transposed && x.rank() == Rank::matrix);
  }
  return x.is_sum() ? is_geam_term(x[0]) && is_geam_term(x[1]) : is_scaling(x) && is_geam_term(x);
}

bool is_copy(const RootSite& site) {
  const Expr x = site.x;
  return x.is(Operation::stored) ? x[0].is(Role::routine) : is_in_memory(x);
}

bool unpacks(const RootSite& site) {
  return site.x.is(Operation::wrap) && site.x.get<Wrapper>().kind.scheme != StorageScheme::dense;
}

struct SumSite {
  Expr sum;
  std::vector<Term> terms;
  const ArrayRef& target;
  Job job;

  [[nodiscard]] bool any_term(bool (*is)(const Term&)) const {
    return std::ranges::any_of(terms, is);
  }
};

bool is_added_to(const ProductSite& site) { return !site.term().beta.is_zero(); }

bool suits_trmm(const ProductSite& site) {
  const std::optional<Side> side = site.term().structured;
  return side && !site.product.structured_side() &&
         has_blas_triangle((side == Side::left ? site.a : site.b).value(), site.target.type);
}

// Along rows, cuBLAS is faster with an array.
bool suits_thin(const ProductSite& site) {
  const Multiplication& product = site.product;
  const bool is_left = product.shape().rows > product.shape().cols;
  const Flip flip{.transposed = !is_left};
  const std::optional<ArrayRef>& tall = is_left ? site.a : site.b;
  const bool goes_along_rows = tall && !is_formula(is_left ? product.a : product.b) &&
                               (tall->flipped(flip).layout() == row_major ||
                                site.target.flipped(flip).layout() == row_major);
  return product.suits_thin() && is_blas_type(site.target.type) &&
         !(is_thin(product.depth()) && goes_along_rows);
}

bool suits_syrk(const ProductSite& site) {
  return !is_added_to(site) && site.product.suits_syrk(Beta::zero) &&
         syrk_accepts(site.arrays(), Update::product, site.product.symmetries.of_result.value());
}

}  // namespace

std::optional<Expr> core_in(Expr x, Operation core) {
  if (!x.is(Role::pointwise)) {
    return x.is(core) ? std::optional(x) : std::nullopt;
  }
  for (const Expr child : x->children) {
    if (const std::optional<Expr> found = core_in(child, core)) {
      return found;
    }
  }
  return std::nullopt;
}

// clang-format off
Selection select_root(Expr root, const ArrayRef& target) {
  using Site = const RootSite&;
  return first_answer<RootSite, Selection>({
      {[](Site s) { return s.x.is(Operation::product_call); }, {RunAs::product}},
      {[](Site s) { return core_in(s.x, Operation::tiled_product).has_value(); }, {RunAs::tiles}},
      {[](Site s) { return core_in(s.x, Operation::scan).has_value(); },          {RunAs::scan}},
      {[](Site s) { return s.target.write_mask.has_value(); }, {RunAs::loop, Routine::pack}},
      {[](Site s) { return is_scattered(s.target); },          {RunAs::loop}},
      {[](Site s) { return s.x.is(Role::routine); },           {RunAs::routine}},
      {is_sum_of_arrays,                                       {RunAs::sum}},
      {is_copy,                                                {RunAs::copy}},
      {unpacks,                                                {RunAs::loop, Routine::unpack}},
  }, {root, target}).value_or(Selection{RunAs::loop});
}

std::optional<std::string_view> reason_against_geam(Expr sum, const ArrayRef& target, Job job) {
  using Site = const SumSite&;
  return first_answer<SumSite, std::string_view>({
      {[](Site s) { return s.sum.rank() == Rank::batch || s.target.shape().count > 1; },
       "cuBLAS has no batched geam"},
      {[](Site s) { return s.job.size() > 1; },
       "so that it can share a pass with its neighbours"},
      {[](Site s) { return s.terms.empty(); },
       "every term is dropped"},
      {[](Site s) { return s.any_term([](const Term& t) { return t.factors[0].is(Operation::transform); }); },
       "so that it can share a kernel with a transform"},
      {[](Site s) { return s.any_term([](const Term& t) { return !t.scalars.empty(); }); },
       "cuBLAS keeps NaN under a Scalar coefficient of 0"},
      {[](Site s) { return s.any_term([](const Term& t) { return !t.merged; }); },
       "the coefficients' product is not a normal number"},
  }, {sum, terms_of_sum(sum), target, job});
}

ProductRoutine select_product(const ProductSite& site) {
  using Site = const ProductSite&;
  using Form = ProductTerm::Form;
  return first_answer<ProductSite, ProductRoutine>({
      {[](Site s) { return s.term().form == Form::biased; },     ProductRoutine::biased},
      {[](Site s) { return s.term().form == Form::mirrored; },   ProductRoutine::rank_2k},
      {[](Site s) { return s.target.write_mask.has_value(); },   ProductRoutine::rank_k},
      {suits_trmm,                                               ProductRoutine::triangle},
      {[](Site s) { return s.term().structured.has_value(); },   ProductRoutine::structured},
      {suits_thin,                                               ProductRoutine::thin},
      {suits_syrk,                                               ProductRoutine::symmetric},
  }, site).value_or(ProductRoutine::general);
}
// clang-format on

std::optional<std::string_view> reason_against_geam(const std::vector<ScaledArray>& terms,
                                                    const ArrayRef& target,
                                                    const Planning& planning) {
  const auto reason = reason_for_own_kernel(Routine::geam, geam_work(terms, target), planning);
  return reason || as_geam(terms, target) ? reason : "BLAS cannot read these operands as they are";
}

std::vector<Term> terms_of_sum(Expr sum) {
  std::vector terms =
      sum.is_sum() ? std::vector{term_of(sum[0]), term_of(sum[1])} : std::vector{term_of(sum)};
  if (std::optional<Coefficient>& last = terms.back().merged; last && sum.is(Function::subtract)) {
    last->constant *= -1;
  }
  std::erase_if(terms, [](const Term& term) { return is_zero(term.factors.front()); });
  return terms;
}

}  // namespace lazuli::detail
