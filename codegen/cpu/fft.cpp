#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/codegen/steps/shared/mend.cuh>
#include <lazuli/core/caches.hpp>
#include <lazuli/core/immortal.hpp>
#include <lazuli/core/lru_cache.hpp>
#include <lazuli/core/text.hpp>

#include <unsupported/Eigen/FFT>

#include <bit>
#include <memory>
#include <mutex>
#include <numbers>

namespace lazuli::detail::cpu_backend {
namespace {

// Eigen spends n*p operations on a prime factor p.
bool needs_a_chirp(Index n) { return !has_no_factor_above(31, n); }

// The forward transform of one length, in O(n log n) for any length. Eigen's FFT keeps scratch
// space, so each thread needs its own copy.
template <class R>
class Forward {
 public:
  using Signal = DenseVector<std::complex<R>>;

  explicit Forward(Index n) {
    if (!needs_a_chirp(n)) {
      direct(Signal::Zero(n));  // which makes the tables that copies then have
      return;
    }
    // Bluestein: jk = (j² + k² - (k - j)²)/2 makes the transform a convolution with a chirp.
    const auto padded = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(2 * n - 1)));
    chirp_.resize(n);
    Signal filter = Signal::Zero(padded);
    for (Index k = 0; k < n; ++k) {
      const double turns = static_cast<double>(k * k % (2 * n)) / static_cast<double>(n);
      chirp_(k) = static_cast<std::complex<R>>(std::polar(1.0, -std::numbers::pi * turns));
      filter(k) = filter((padded - k) % padded) = std::conj(chirp_(k));
    }
    filter_spectrum_ = direct(filter) / static_cast<R>(padded);
  }

  Signal operator()(const Signal& signal) {
    if (chirp_.size() == 0) {
      return direct(signal);
    }
    Signal padded = Signal::Zero(filter_spectrum_.size());
    padded.head(signal.size()) = signal.cwiseProduct(chirp_);
    const Signal reflected = direct(direct(padded).cwiseProduct(filter_spectrum_).conjugate());
    return reflected.head(signal.size()).conjugate().cwiseProduct(chirp_);
  }

 private:
  // The planner asks for no transform of one point, which would crash Eigen.
  Signal direct(const Signal& signal) {
    Signal spectrum(signal.size());
    fft_.fwd(spectrum.data(), signal.data(), signal.size());
    return spectrum;
  }

  Eigen::FFT<R> fft_;
  Signal chirp_;
  Signal filter_spectrum_;
};

template <class R>
class Transforms {
 public:
  Transforms() {
    on_release_caches([] { immortal<Transforms>().clear(); });
  }

  std::shared_ptr<const Forward<R>> of_length(Index n) {
    const std::scoped_lock lock(mutex_);
    if (const auto* known = cache_.find(n)) {
      return *known;
    }
    // Twiddles; a chirp adds itself and two tables of up to 4n. At most 64 lengths are kept.
    const auto elements = static_cast<std::size_t>(needs_a_chirp(n) ? 9 * n : n);
    const std::size_t bytes = std::max(elements * sizeof(std::complex<R>), most_bytes / 64);
    return cache_.insert(n, std::make_shared<Forward<R>>(n), bytes);
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    cache_.clear();
  }

 private:
  static constexpr std::size_t most_bytes = 64 << 20;

  std::mutex mutex_;
  LruCache<Index, std::shared_ptr<const Forward<R>>> cache_{most_bytes};
};

// An inverse is the forward transform between two conjugations.
template <class R>
void transform_columns(Transform transform, Index n, const ArrayRef& from, const ArrayRef& to,
                       const Bindings& bindings) {
  using Complex = std::complex<R>;
  using Signal = Forward<R>::Signal;
  const auto cached = immortal<Transforms<R>>().of_length(n);
  const Index count = from.shape().cols;
  parallel_ranges(count, 8 * n * count, [&](Index first, Index last) {
    Forward<R> forward = *cached;
    for (Index j = first; j < last; ++j) {
      Signal signal = gathered_column<Complex>(from, j, bindings);
      if (transform == Transform::to_real) {
        const Index rest = n - signal.size();
        signal.conservativeResize(n);
        signal.tail(rest) = signal.segment(1, rest).reverse().conjugate();
      }
      signal =
          is_inverse(transform) ? forward(signal.conjugate()).conjugate().eval() : forward(signal);
      if (transform == Transform::to_real) {
        column_of<R>(to, j, bindings) = signal.real();
      } else {
        column_of<Complex>(to, j, bindings) = signal.head(to.shape().rows);
      }
    }
  });
}

template <class T>
device::Convolved<T> convolved_of(const MendConvolution& call, const Bindings& bindings) {
  const auto plane = [&](const ArrayRef& array) {
    return device::Plane<T>{bindings.pointer<T>(array.address), array.strided.row_stride,
                            array.strided.col_stride, array.shape().rows, array.shape().cols};
  };
  return {plane(call.signal), plane(call.taps), plane(call.result), call.run, call.top, call.left};
}

}  // namespace

void run(const MendConvolution& call, const Bindings& bindings) {
  with_blas_type(call.result.type, [&]<class E>(E /*zero*/) {
    const auto convolved = convolved_of<Computed<E>>(call, bindings);
    std::vector<Index> spoilt;
    for (Index k = 0; k < call.runs(); ++k) {
      if (convolved.is_spoilt(k)) {
        spoilt.push_back(k);
      }
    }
    const Index terms = std::ssize(spoilt) * call.run * call.taps.shape().size();
    parallel_ranges(std::ssize(spoilt), terms, [&](Index first, Index last) {
      for (Index k = first; k < last; ++k) {
        convolved.mend(spoilt[k], 0, 1);
      }
    });
  });
}

void run(const Fft& call, const Bindings& bindings) {
  const auto by_columns =
      is_double_precision(call.type()) ? transform_columns<double> : transform_columns<float>;
  const auto [shape, axes, planes] = call.signals;
  by_columns(call.transform, shape.rows, call.from, call.to, bindings);
  const Index cols = shape.cols / planes;
  for (Index k = 0; axes == Axes::both && k < planes; ++k) {
    const ArrayRef rows = call.to.part({{shape.rows, cols}, 0, k * cols}).transposed();
    by_columns(call.transform, cols, rows, rows, bindings);
  }
}

}  // namespace lazuli::detail::cpu_backend
