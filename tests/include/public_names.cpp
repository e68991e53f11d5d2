// Everything that users may name. A program written against these must build with every later
// release, so lines here are only ever added. scripts/lint checks that lazuli:: has no other name.
#include <lazuli/lazuli.hpp>

// NOLINTBEGIN(misc-unused-using-decls)
namespace public_names {

using lazuli::Axis, lazuli::BasicVector, lazuli::Batch, lazuli::BatchCholesky,
    lazuli::BatchExpression, lazuli::BatchView, lazuli::Checks, lazuli::Cholesky, lazuli::Ddof,
    lazuli::Device, lazuli::DeviceError, lazuli::Diag, lazuli::Eigh, lazuli::Element, lazuli::Error,
    lazuli::Expression, lazuli::ExpressionBase, lazuli::FileError, lazuli::FloatingElement,
    lazuli::Graph, lazuli::Index, lazuli::Kernels, lazuli::Layout, lazuli::Lu, lazuli::Matrix,
    lazuli::MatrixExpression, lazuli::MatrixView, lazuli::Numeric, lazuli::NumericalError,
    lazuli::Order, lazuli::OutOfMemory, lazuli::Plan, lazuli::Precision, lazuli::Qr, lazuli::Rank,
    lazuli::Rewrite, lazuli::Routine, lazuli::RowVector, lazuli::RowView, lazuli::Scalar,
    lazuli::ScalarExpression, lazuli::Scope, lazuli::Seed, lazuli::ShapeError, lazuli::Sparse,
    lazuli::Step, lazuli::Stream, lazuli::Svd, lazuli::Target, lazuli::Triangle, lazuli::Vector,
    lazuli::VectorExpression, lazuli::VectorView, lazuli::View, lazuli::ViewElement,
    lazuli::bfloat16, lazuli::float16;

using lazuli::AcrossMembers, lazuli::Conv, lazuli::Direction, lazuli::Edge, lazuli::TopK;

using lazuli::Eig, lazuli::Slogdet;

using lazuli::cond, lazuli::eig, lazuli::eigvalsh, lazuli::expm, lazuli::lstsq, lazuli::matrix_rank,
    lazuli::pinv, lazuli::slogdet, lazuli::svdvals, lazuli::tridiag;

using lazuli::BandCholesky, lazuli::BandLu, lazuli::BatchEigh, lazuli::BatchLu, lazuli::BatchQr,
    lazuli::BatchSvd;

using lazuli::cg, lazuli::csr_view, lazuli::eigsh, lazuli::gmres, lazuli::Iteration,
    lazuli::preconditioned_by, lazuli::progress_bar, lazuli::Solution, lazuli::starting_from;
using lazuli::grad, lazuli::stop_grad;

using lazuli::across_members, lazuli::arange, lazuli::argsort, lazuli::ascending, lazuli::bincount,
    lazuli::conv2, lazuli::cumprod, lazuli::descending, lazuli::each_member, lazuli::fftfreq,
    lazuli::find, lazuli::histogram, lazuli::irdft2, lazuli::kron, lazuli::median, lazuli::pad,
    lazuli::quantile, lazuli::randi, lazuli::randperm, lazuli::rdft2, lazuli::repmat, lazuli::roll,
    lazuli::searchsorted, lazuli::shift, lazuli::sort, lazuli::sqdist, lazuli::sum_by,
    lazuli::take_along, lazuli::topk, lazuli::unique;

using lazuli::abs, lazuli::acos, lazuli::acosh, lazuli::all_of, lazuli::any_of, lazuli::arg,
    lazuli::argmax, lazuli::argmin, lazuli::asin, lazuli::asinh, lazuli::assign, lazuli::atan,
    lazuli::atan2, lazuli::atanh, lazuli::batch_view, lazuli::capture, lazuli::cast, lazuli::cbrt,
    lazuli::ceil, lazuli::chol, lazuli::clamp, lazuli::col_major, lazuli::conj, lazuli::conv,
    lazuli::copysign, lazuli::cos, lazuli::cosh, lazuli::count, lazuli::cov, lazuli::cumsum,
    lazuli::default_device, lazuli::det, lazuli::dft, lazuli::dft2, lazuli::diagmat, lazuli::diff,
    lazuli::dot, lazuli::each_col, lazuli::each_row, lazuli::eigh, lazuli::erf, lazuli::erfc,
    lazuli::eval, lazuli::exp, lazuli::exp2, lazuli::explain, lazuli::expm1, lazuli::eye,
    lazuli::fabs, lazuli::fftshift, lazuli::fliplr, lazuli::flipud, lazuli::floor, lazuli::fma,
    lazuli::fmax, lazuli::fmin, lazuli::fmod, lazuli::fuse, lazuli::gbmat, lazuli::gelu,
    lazuli::gpu_count, lazuli::hbmat, lazuli::hermat, lazuli::hpmat, lazuli::hstack, lazuli::hypot,
    lazuli::idft, lazuli::idft2, lazuli::ifftshift, lazuli::imag, lazuli::inv, lazuli::irdft,
    lazuli::isfinite, lazuli::isinf, lazuli::isnan, lazuli::lgamma, lazuli::linspace, lazuli::load,
    lazuli::named, lazuli::Csv, lazuli::log, lazuli::log10, lazuli::log1p, lazuli::log2,
    lazuli::logdet, lazuli::logsumexp, lazuli::lower, lazuli::lowers_to, lazuli::lu,
    lazuli::matrix_view, lazuli::max, lazuli::mean, lazuli::min, lazuli::mod, lazuli::norm,
    lazuli::ones, lazuli::pack, lazuli::per_col, lazuli::per_row, lazuli::pow, lazuli::prod,
    lazuli::qr, lazuli::randn, lazuli::randu, lazuli::rdft, lazuli::real, lazuli::release_caches,
    lazuli::relu, lazuli::remainder, lazuli::reshape, lazuli::rint, lazuli::round,
    lazuli::row_major, lazuli::save, lazuli::sbmat, lazuli::sigmoid, lazuli::sign, lazuli::sin,
    lazuli::sinh, lazuli::softmax, lazuli::solve, lazuli::spd, lazuli::spmat, lazuli::sqrt,
    lazuli::stddev, lazuli::sum, lazuli::svd, lazuli::symmat, lazuli::synchronize, lazuli::tan,
    lazuli::tanh, lazuli::tbmat, lazuli::tgamma, lazuli::tpmat, lazuli::trace, lazuli::trimat,
    lazuli::trunc, lazuli::unit_diag, lazuli::upper, lazuli::var, lazuli::vector_view, lazuli::view,
    lazuli::vstack, lazuli::where, lazuli::zeros;

using lazuli::operator!, lazuli::operator!=, lazuli::operator%, lazuli::operator%=,
    lazuli::operator&, lazuli::operator&&, lazuli::operator*, lazuli::operator*=, lazuli::operator+,
    lazuli::operator+=, lazuli::operator-, lazuli::operator-=, lazuli::operator/,
    lazuli::operator/=, lazuli::operator<, lazuli::operator<<, lazuli::operator<=,
    lazuli::operator==, lazuli::operator>, lazuli::operator>=, lazuli::operator|,
    lazuli::operator||;

// The tests of the opt-in headers name lazuli::to_eigen, lazuli::to_dlpack and
// lazuli::to_dlpack_versioned. Only argument-dependent lookup finds lazuli::swap.

template <auto... Enumerators>
constexpr bool exist = true;
static_assert(
    exist<Axis::per_row, Axis::per_col, Checks::immediate, Checks::deferred, Diag::stored,
          Diag::unit, Kernels::fastest, Kernels::vendor, Layout::col_major, Layout::row_major,
          Order::cheapest, Order::as_written, Precision::full, Precision::split, Precision::tf32,
          Rank::scalar, Rank::column, Rank::row, Rank::matrix, Rank::batch, Routine::copy,
          Routine::geam, Routine::gemm, Routine::gemv, Routine::ger, Routine::trmm, Routine::symm,
          Routine::trmv, Routine::symv, Routine::hemv, Routine::tpmv, Routine::spmv, Routine::hpmv,
          Routine::gbmv, Routine::tbmv, Routine::sbmv, Routine::hbmv, Routine::csrmv, Routine::syrk,
          Routine::syr2k, Routine::reduce, Routine::scan, Routine::chain, Routine::fft,
          Routine::shift, Routine::conv, Routine::fused, Routine::pack, Routine::unpack,
          Routine::stack, Routine::solve, Routine::det, Routine::chol, Routine::lu, Routine::qr,
          Routine::eigh, Routine::svd, Routine::eig, Routine::batch, Routine::check, Target::cpu,
          Target::cuda, Triangle::upper, Triangle::lower, Rewrite::Kind::regrouping,
          Rewrite::Kind::sharing, Rewrite::Kind::distribution, Rewrite::Kind::accumulation,
          Rewrite::Kind::part, Rewrite::Kind::scaling, Rewrite::Kind::symmetry,
          Rewrite::Kind::structure, Rewrite::Kind::solve, Rewrite::Kind::convolution,
          Rewrite::Kind::densifying, Rewrite::Kind::gathering, Rewrite::Kind::ring,
          Rewrite::Kind::forwarding, Rewrite::Kind::blocking, Rewrite::Kind::streaming,
          Routine::sort, Routine::scatter, Routine::grad, Routine::exchange>);

template <class T>
concept HasItsMembers =
    requires(Matrix<T> A, Vector<T> x, Scalar<T> s, Batch<T> Q, Sparse<T> S, MatrixView<T> v,
             Device device, Index i, T value) {
      A.rows();
      A.cols();
      A.size();
      A.layout();
      A.device();
      A.data();
      A.ld();
      x.inc();
      A.to(device);
      A.t();
      A.h();
      A.block(i, i, i, i);
      A.row(i);
      A.col(i);
      A.diag();
      x.segment(i, i);
      x.reversed();
      A.fill(value);
      A.set(i, i, value);
      x.set(i, value);
      v.rebind(v);
      swap(v, v);
      A.at(i, i);
      x.at(i);
      s.value();
      A.to_host();
      A.to_host(row_major);
      Q.count();
      Q[i], S.nonzeros();
      S.to(device);
      Device::cpu();
      Device::gpu();
      Device::gpu(1);
      device.is_gpu();
      device.index();
    } &&
    requires(Cholesky<T> c, BatchCholesky<T> b, Lu<T> l, Qr<T> q, Eigh<T> e, Svd<T> d,
             Matrix<T> B) {
      c.L();
      c.U();
      c.solve(B);
      c.rcond();
      b.L();
      b.U();
      b.solve(B);
      l.L();
      l.U();
      l.P();
      l.pivots();
      l.solve(B);
      l.rcond();
      q.Q();
      q.R();
      q.solve(B);
      q.rcond();
      e.values;
      e.vectors;
      d.U;
      d.s;
      d.V;
    } &&
    requires(Plan plan, Step step, Rewrite rewrite, Stream stream, Graph graph, Seed seed) {
      plan.steps();
      plan.rewrites();
      plan.flops();
      plan.flops_as_written();
      plan.bytes();
      plan.temporary_bytes();
      plan.source();
      plan.graphviz();
      rewrite.kind;
      rewrite.detail;
      step.routine;
      step.provider;
      step.reason;
      step.inputs;
      step.outputs;
      step.flops;
      step.bytes;
      stream.wait();
      stream.native();
      graph();
      seed.value;
    } && requires(Iteration options, Solution<T> solution) {
      options.tolerance;
      options.limit;
      options.progress;
      options.basis;
      solution.x;
      solution.iterations;
      solution.residual;
    };
static_assert(HasItsMembers<float> && HasItsMembers<std::complex<double>>);

}  // namespace public_names
// NOLINTEND(misc-unused-using-decls)
