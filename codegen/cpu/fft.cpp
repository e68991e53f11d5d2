#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/core/error.hpp>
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

// Eigen counts in int, and a chirp transform is up to four times as long as its signal.
constexpr Index longest_signal = Index{1} << 29;

// Eigen spends n*p operations on a prime factor p.
bool has_only_small_factors(Index n) {
  for (const Index prime : {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31}) {
    while (n % prime == 0) {
      n /= prime;
    }
  }
  return n == 1;
}

// The forward transform of one length, in O(n log n) for any length.
template <class R>
class Transform {
 public:
  using Signal = DenseVector<std::complex<R>>;

  explicit Transform(Index n) {
    if (has_only_small_factors(n)) {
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
    const std::scoped_lock lock(mutex_);  // Eigen's FFT keeps scratch space
    if (chirp_.size() == 0) {
      return direct(signal);
    }
    Signal padded = Signal::Zero(filter_spectrum_.size());
    padded.head(signal.size()) = signal.cwiseProduct(chirp_);
    const Signal reflected = direct(direct(padded).cwiseProduct(filter_spectrum_).conjugate());
    return reflected.head(signal.size()).conjugate().cwiseProduct(chirp_);
  }

 private:
  Signal direct(const Signal& signal) {
    if (signal.size() == 1) {
      return signal;  // which crashes Eigen
    }
    Signal spectrum(signal.size());
    fft_.fwd(spectrum.data(), signal.data(), signal.size());
    return spectrum;
  }

  std::mutex mutex_;
  Eigen::FFT<R> fft_;
  Signal chirp_;
  Signal filter_spectrum_;
};

template <class R>
class Transforms {
 public:
  std::shared_ptr<Transform<R>> of_length(Index n) {
    const std::scoped_lock lock(mutex_);
    if (const auto* known = cache_.find(n)) {
      return *known;
    }
    // Twiddles; a chirp adds itself and two tables of up to 4n. At most 64 lengths are kept.
    const auto elements = static_cast<std::size_t>(has_only_small_factors(n) ? n : 9 * n);
    const std::size_t bytes = std::max(elements * sizeof(std::complex<R>), most_bytes / 64);
    return cache_.insert(n, std::make_shared<Transform<R>>(n), bytes);
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    cache_.clear();
  }

 private:
  static constexpr std::size_t most_bytes = 64 << 20;

  std::mutex mutex_;
  LruCache<Index, std::shared_ptr<Transform<R>>> cache_{most_bytes};
};

template <class R>
void fft(const Fft& call, const Bindings& bindings) {
  using Signal = typename Transform<R>::Signal;
  const Eigen::Map<Signal> from(bindings.pointer<std::complex<R>>(call.from), call.n);
  Eigen::Map<Signal> to(bindings.pointer<std::complex<R>>(call.to), call.n);
  const auto transform = immortal<Transforms<R>>().of_length(call.n);
  if (call.direction == Direction::forward) {
    to = (*transform)(from);
  } else {
    to = (*transform)(from.conjugate()).conjugate();
  }
}

}  // namespace

void check_length(const Fft& call) {
  if (call.n > longest_signal) {
    throw ShapeError(text("[dft] the CPU transforms at most 2^29 points, not ", call.n));
  }
}

void run(const Fft& call, const Bindings& bindings) {
  is_double_precision(call.type) ? fft<double>(call, bindings) : fft<float>(call, bindings);
}

void forget_fft_plans() {
  immortal<Transforms<float>>().clear();
  immortal<Transforms<double>>().clear();
}

}  // namespace lazuli::detail::cpu_backend
