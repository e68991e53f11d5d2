// Products with a tall matrix of a few columns, whose formula is computed as it is read.
#include <lazuli/codegen/plan/lowering.hpp>

#include <lazuli/codegen/plan/passes.hpp>

#include <bit>

namespace lazuli::detail {
namespace {

using device::divide_up;

constexpr Index most_thin_columns = 32;
constexpr Index least_tall_rows = 4096;

bool is_thin(Index columns) { return 2 <= columns && columns <= most_thin_columns; }

Stage stage_of(const Source& factor, ElementType type) {
  OpenPass pass(factor.shape(), {Routine::gemm});
  // Under a view, so that the pass takes on no reduction.
  const Value element = pass.builder.convert(factor.cut_to(factor.shape()).emit(pass), type);
  Stage stage = pass.builder.stage();
  stage.results = {element};
  return stage;
}

Index power_of_two_up_to(Index size) {
  return static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(size)));
}

// A thread's sums take 64 registers at most, and the staged rows about 32 KiB.
GramShape gram_shape(const ThinShape& shape, std::optional<Symmetry> symmetry, Layout grain) {
  const Index element = size_of(shape.type);
  const Index side = element == 4 && std::min(shape.p, shape.q) > 4 ? 8 : 4;
  const Index down = divide_up(shape.p, side);
  const Index across = divide_up(shape.q, side);
  const Index columns = (symmetry ? down : down + across) * side;
  const Index height = std::min<Index>(power_of_two_up_to((32 << 10) / (columns * element)), 1024);
  const Index tiles = symmetry ? packed_size(down) : down * across;
  const Index lanes = std::min(power_of_two_up_to(ThinShape::threads / tiles), height);
  const Index teams = ThinShape::threads / std::min<Index>(lanes, 32);
  return {symmetry, grain,  side,
          lanes,    height, std::max(columns * (height + 2), teams * side * side) * element};
}

}  // namespace

Source Lowering::source(const Multiplicand& factor) {
  if (!is_formula(factor)) {
    return Source(placed(factor));
  }
  return {factor.shape, computed_type(factor.type),
          [this, &factor](OpenPass& pass) { return emit(factor, pass); }};
}

bool Lowering::wants_thin(const Multiplication& product) const {
  const auto [fewer, more] = std::minmax(product.a.shape.rows, product.b.shape.cols);
  const Index depth = product.a.shape.cols;
  return plan_.planning.target == Target::cuda && plan_.planning.kernels == Kernels::fastest &&
         is_blas_type(product.type) && is_thin(fewer) && is_thin(std::min(more, depth)) &&
         std::max(more, depth) >= least_tall_rows;
}

bool Lowering::try_thin(const Multiplication& product, const Place& target, const Addend& addend) {
  if (!wants_thin(product) || !is_blas_type(target.type)) {
    return false;
  }
  const Index m = product.shape().rows;
  const Index n = product.shape().cols;
  const Index depth = product.a.shape.cols;
  const ElementType type = target.type;
  const Source a = source(product.a);
  const Source b = source(product.b);
  ThinProduct call{{type, m, n}, std::nullopt, depth, {}, target, target, product.alpha, {0}};
  std::vector<Place> inputs;
  if (!is_thin(depth)) {
    if (!product.halves) {
      call.factors.push_back(stage_of(a.transposed(), type));
    }
    const Stage& last = call.factors.emplace_back(stage_of(b, type));
    const auto is_row_major = [](const Place& place) {
      return place.distinct_shape().rows > 1 && place.grain() == row_major;
    };
    call.gram = gram_shape(call.shape, product.halves,
                           std::ranges::any_of(last.inputs, is_row_major) ? row_major : col_major);
  } else {
    // WX = (X'W')'
    const Source x = m > n ? a : b.transposed();
    call.y = m > n ? target : target.transposed();
    // Along rows, cuBLAS is faster with an array.
    if (x.stored() != nullptr &&
        (x.stored()->grain() == row_major || call.y.grain() == row_major)) {
      return false;
    }
    const Source w = m > n ? b : a.transposed();
    call.x = w.placed(type, plan_);
    call.x = call.x.conjugated ? copy_to_temporary(call.x, type, plan_) : call.x;
    call.shape = {type, depth, w.shape().cols};
    call.rows = x.shape().rows;
    call.factors.push_back(stage_of(x, type));
    inputs.push_back(call.x);
  }
  for (const Stage& factor : call.factors) {
    inputs.insert(inputs.end(), factor.inputs.begin(), factor.inputs.end());
  }
  call.beta = addend ? addend() : Coefficient{0};
  plan_.steps.push_back(
      {{Routine::gemm, "one pass over a tall matrix, where cuBLAS leaves most of each tile idle"},
       call,
       {target},
       inputs});
  return true;
}

}  // namespace lazuli::detail
