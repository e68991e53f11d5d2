// cuSOLVER's routines.
#include <lazuli/codegen/cuda/native.hpp>

#include <mutex>

namespace lazuli::detail::cuda_backend {
namespace {

constexpr std::tuple ormqr{&cusolverDnSormqr, &cusolverDnDormqr, &cusolverDnCunmqr,
                           &cusolverDnZunmqr};
constexpr std::tuple ormqr_size{&cusolverDnSormqr_bufferSize, &cusolverDnDormqr_bufferSize,
                                &cusolverDnCunmqr_bufferSize, &cusolverDnZunmqr_bufferSize};

// A solve's workspace begins with its `info`. That tells only of bad arguments, as the status does.
constexpr Index info_bytes = 256;

// A routine and the query for its workspace begin with the same arguments. This calls
// use(name, query, routine, those arguments...), with pointers from `at`.
template <class At, class Use>
void with_routine(const Factorise& call, const At& at, const Use& use) {
  const cudaDataType type = data_type(call.type);
  const cudaDataType real = data_type(real_type(call.type));
  const auto [m, n, ld] = std::tuple{call.m, call.n, call.a.ld};
  void* a = at(call.a.address);
  const auto if_wanted = [&](const std::optional<ArrayRef>& array) {
    return array ? at(array->address) : nullptr;
  };
  void* vector = if_wanted(call.vector);
  switch (call.method) {
    case Method::cholesky:  // nearly three times as fast as from the upper triangle
      return use("potrf", cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, native(lower), n, type, a,
                 ld, type);
    case Method::lu: {
      const auto with_swaps = [&](auto handle, auto options, auto... rest) {
        return cusolverDnXgetrf(handle, options, m, n, type, a, ld, static_cast<Index*>(vector),
                                type, rest...);
      };
      const auto without = [&](auto handle, auto options, auto... rest) {
        return cusolverDnXgetrf_bufferSize(handle, options, m, n, type, a, ld, type, rest...);
      };
      return use("getrf", without, with_swaps);
    }
    case Method::qr:
      return use("geqrf", cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, m, n, type, a, ld, type,
                 vector, type);
    case Method::eigh:
    case Method::eigvalsh:
      if (const Index count = call.count(); count > 1) {
        const auto batched = [count](auto... all) { return cusolverDnXsyevBatched(all..., count); };
        const auto query = [count](auto... all) {
          return cusolverDnXsyevBatched_bufferSize(all..., count);
        };
        return use("syevBatched", query, batched, CUSOLVER_EIG_MODE_VECTOR, native(lower), n, type,
                   a, ld, real, vector, type);
      }
      return use(
          "syevd", cusolverDnXsyevd_bufferSize, cusolverDnXsyevd,
          call.method == Method::eigh ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
          native(lower), n, type, a, ld, real, vector, type);
    case Method::svd:
    case Method::svdvals: {
      const signed char job = call.u ? 'S' : 'N';
      return use("gesvd", cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, job, job, m, n, type, a,
                 ld, real, vector, type, if_wanted(call.u), m, type, if_wanted(call.v_adjoint), n,
                 type);
    }
    case Method::eig:
      return use("geev", cusolverDnXgeev_bufferSize, cusolverDnXgeev, CUSOLVER_EIG_MODE_NOVECTOR,
                 CUSOLVER_EIG_MODE_VECTOR, n, type, a, ld, data_type(complex_type(call.type)),
                 vector, type, nullptr, n, type, if_wanted(call.u), n, type);
    case Method::diagonal:
    case Method::triangular:
      break;
  }
}

struct Needs {
  std::size_t on_device = 0;
  std::size_t on_host = 0;
};

Needs needs_of(const Factorise& call, cusolverDnHandle_t handle) {
  Needs needs;
  with_routine(
      call, [](const Address& /*address*/) -> void* { return nullptr; },
      [&](const char* name, auto query, auto /*routine*/, auto... arguments) {
        check(query(handle, nullptr, arguments..., &needs.on_device, &needs.on_host), name);
      });
  return needs;
}

// The members from `first` on that one call of the vendor's takes. The workspace of syevBatched
// grows with their number.
Factorise members_from(const Factorise& call, Index first) {
  const Index most =
      call.method == Method::eigh ? std::max<Index>((1 << 25) / (call.n * call.n + 4096), 1) : 1;
  return call.members(first, std::min(call.count() - first, most));
}

// The planner has kept these sizes within an int.
template <class T>
int work_elements(const Ormqr& call, cusolverDnHandle_t handle) {
  int count = 0;
  check(Typed<T>::routine(ormqr_size)(handle, CUBLAS_SIDE_LEFT, native(call.reflectors.op),
                                      static_cast<int>(call.m), static_cast<int>(call.n),
                                      static_cast<int>(call.k), nullptr,
                                      static_cast<int>(call.reflectors.ld), nullptr, nullptr,
                                      static_cast<int>(call.b.ld), &count),
        "ormqr");
  return count;
}

}  // namespace

Index solver_workspace_bytes(const Call& call, const SolverHandle& solver) {
  if (const auto* factorise = std::get_if<Factorise>(&call)) {
    std::size_t most = 0;
    if (!factorise->pointers) {
      // The last of a batch's calls may have one member, and so another routine.
      for (const Index first : {Index{0}, factorise->count() - 1}) {
        most = std::max(most, needs_of(members_from(*factorise, first), solver.get()).on_device);
      }
    }
    return static_cast<Index>(most);
  }
  Index bytes = info_bytes;
  if (const auto* reflect = std::get_if<Ormqr>(&call)) {
    with_blas_type(reflect->type, [&]<class T>(T /*zero*/) {
      bytes += work_elements<T>(*reflect, solver.get()) * Index{sizeof(T)};
    });
  }
  return bytes;
}

void reserve_cusolver(ElementType type, Context& context, Workspace& workspace) {
  require_full_precision(type, context.device);
  workspace.solver.create(context.device);
}

void run(const Factorise& call, const Queueing& on) {
  if (call.pointers) {
    return factorise_members(call, on);
  }
  if (call.row_scales) {
    on.launch(0);
    on.launch(1);
  }
  run(call, on.bindings, on.workspace.solver, on.stream);
  if (call.row_scales) {
    on.launch(2);
  }
}

void run(const Factorise& call, const Bindings& bindings, SolverHandle& solver,
         cudaStream_t stream) {
  // In CUDA 13.0, geev is not safe to call from two threads at once.
  static std::mutex geev;
  const auto turn =
      call.method == Method::eig ? std::unique_lock(geev) : std::unique_lock<std::mutex>();
  cusolverDnHandle_t handle = solver.aimed_at(stream);
  for (Index first = 0; first < call.count();) {
    const Factorise some = members_from(call, first);
    const Needs needs = needs_of(some, handle);
    std::byte* on_host = solver.host_workspace(needs.on_host);
    with_routine(
        some, [&](const Address& address) { return bindings.pointer(address); },
        [&](const char* name, auto /*query*/, auto routine, auto... arguments) {
          check(routine(handle, nullptr, arguments..., bindings.pointer(call.workspace),
                        needs.on_device, on_host, needs.on_host, bindings.pointer<int>(some.info)),
                name);
        });
    first += some.count();
  }
}

void run(const Getrs& call, const Queueing& on) {
  const Bindings& bindings = on.bindings;
  const cudaDataType type = data_type(call.type);
  check(
      cusolverDnXgetrs(on.workspace.solver.aimed_at(on.stream), nullptr, native(call.a.op), call.n,
                       call.columns, type, bindings.pointer(call.a.address), call.a.ld,
                       bindings.pointer<Index>(call.swaps), type, bindings.pointer(call.b.address),
                       call.b.ld, bindings.pointer<int>(call.workspace)),
      "getrs");
}

void run(const Ormqr& call, const Queueing& on) {
  cusolverDnHandle_t handle = on.workspace.solver.aimed_at(on.stream);
  Address work = call.workspace;
  work.offset += info_bytes;
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    const Typed<T> typed(on.bindings);
    check(typed.routine(ormqr)(
              handle, CUBLAS_SIDE_LEFT, native(call.reflectors.op), static_cast<int>(call.m),
              static_cast<int>(call.n), static_cast<int>(call.k), typed.at(call.reflectors.address),
              static_cast<int>(call.reflectors.ld), typed.at(call.scales.address),
              typed.at(call.b.address), static_cast<int>(call.b.ld), typed.at(work),
              work_elements<T>(call, handle), on.bindings.pointer<int>(call.workspace)),
          "ormqr");
  });
}

}  // namespace lazuli::detail::cuda_backend
