// Launches the kernels for structured matrices.
#include <lazuli/codegen/cuda/arguments.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

using device::divide_up;

void add_matrix(const MappedMatrix& a, const Launch& launch, Arguments& arguments) {
  arguments.add(
      device::Mapped<std::byte>{launch.bindings.pointer<std::byte>(a.origin), a.map, a.band});
}

struct Tiling {
  Index slabs;
  Index groups;  // of X's columns

  Tiling(const MappedProduct& call, const TileKernel& kernel)
      : slabs(divide_up(call.a.band.rows, kernel.side)),
        groups(divide_up(call.y.shape().cols, kernel.columns)) {}
};

}  // namespace

void reserve(const MappedProduct& call, Context& context, Workspace& workspace) {
  if (const auto* tiles = std::get_if<TileKernel>(&call.kernel)) {
    const auto [slabs, groups] = Tiling(call, *tiles);
    workspace.general.reserve(groups * slabs * slabs * tiles->columns * tiles->side *
                              size_of(call.type));
    workspace.arrivals.reserve(groups * slabs * Index{sizeof(unsigned)});
  } else if (std::holds_alternative<std::monostate>(call.kernel)) {
    reserve_cublas(context, workspace);
  }
}

void run(const MappedProduct& call, const Launch& launch) {
  if (std::holds_alternative<std::monostate>(call.kernel)) {
    return run_cublas(call, launch);
  }
  Arguments arguments(launch);
  add_matrix(call.a, launch, arguments);
  arguments.add_neighbours(call);
  const Shape y = call.y.shape();
  if (const auto* panels = std::get_if<PanelKernel>(&call.kernel)) {
    const PanelShape& shape = panels->shape;
    return arguments.launch(divide_up(y.rows, shape.height) * divide_up(y.cols, shape.breadth),
                            shape.threads());
  }
  if (const auto* strips = std::get_if<StripKernel>(&call.kernel)) {
    return arguments.launch(divide_up(y.rows, strips->height) * y.cols, strips->threads,
                            strips->shared_bytes());
  }
  const auto& tiles = std::get<TileKernel>(call.kernel);
  const auto [slabs, groups] = Tiling(call, tiles);
  arguments.add(std::array{launch.workspace.general.data(), launch.workspace.arrivals.data()});
  arguments.launch(groups * packed_size(slabs), tiles.threads);
}

void run(const SplitFinish& call, const Launch& launch) {
  const Shape y = call.product.y.shape();
  Arguments arguments(launch);
  add_matrix(call.product.a, launch, arguments);
  arguments.add_neighbours(call.product);
  arguments.add(launch.bindings.pointer(call.row_scales), launch.bindings.pointer(call.col_scales));
  arguments.launch(divide_up(y.rows, SplitKernel::side) * divide_up(y.cols, SplitKernel::side),
                   SplitKernel::threads);
}

void reserve(const Substitution& call, Context& context, Workspace& workspace) {
  if (!call.kernel) {
    return reserve_cublas(context, workspace);
  }
  workspace.arrivals.reserve(call.x.shape().cols * 2 * Index{sizeof(unsigned)});
}

void run(const Substitution& call, const Launch& launch) {
  if (!call.kernel) {
    return run_cublas(call, launch);
  }
  Arguments arguments(launch);
  add_matrix(call.a, launch, arguments);
  arguments.add_array(call.x);
  arguments.add(call.x.shape().cols, launch.workspace.arrivals.data());
  arguments.launch(call.x.shape().cols * call.kernel->blocks_per_column,
                   SubstitutionKernel::threads);
}

void run(const SparseProduct& call, const Launch& launch) {
  if (!call.kernel) {
    return run_cusparse(call, launch);
  }
  const Shape y = call.y.shape();
  Arguments arguments(launch);
  arguments.add(y.rows, launch.bindings.rows_of(call));
  arguments.add_neighbours(call);
  arguments.launch(divide_up(y.rows * call.kernel->lanes, RowKernel::threads) *
                       divide_up(y.cols, call.kernel->columns),
                   RowKernel::threads);
}

void reserve(const SparseProduct& call, const Bindings& bindings, Context& context,
             Workspace& workspace) {
  static_cast<void>(bindings.rows_of(call));  // which may have to transpose it
  if (!call.kernel) {
    reserve_cusparse(call, bindings, context, workspace);
  }
}

}  // namespace lazuli::detail::cuda_backend
