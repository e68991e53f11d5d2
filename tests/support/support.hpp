// Shared by all the tests. They run on the default device, which CTest sets to each in turn.
#pragma once

#include <lazuli/lazuli.hpp>

#include <doctest/doctest.h>

#include <complex>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#define ALL_ELEMENT_TYPES float, double, std::complex<float>, std::complex<double>

// Passes if `statement` throws exactly `Type`, with all the given words in its message.
#define CHECK_ERROR(statement, Type, ...)                                                \
  support::check_words(support::message_of<Type>([&] { static_cast<void>(statement); }), \
                       {__VA_ARGS__})

namespace support {

using lazuli::Index;
using Routines = std::vector<lazuli::Routine>;
using cfloat = std::complex<float>;
using cdouble = std::complex<double>;

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr std::array layouts{lazuli::col_major, lazuli::row_major};
inline constexpr std::array kernel_choices{lazuli::Kernels::fastest, lazuli::Kernels::vendor};

// Reports the whole run as skipped, unless something fails. The caller then returns.
void skip(std::string_view reason);

template <class Type, class Statement>
std::string message_of(const Statement& statement) {
  try {
    statement();
  } catch (const Type& error) {
    return error.what();
  }
  FAIL_CHECK("nothing was thrown");
  return {};
}

void check_words(const std::string& message, const std::vector<std::string>& words);

Routines routines_of(const lazuli::Plan& plan);
Index count_of(lazuli::Routine routine, const lazuli::Plan& plan);
bool has_rewrite(lazuli::Rewrite::Kind kind, const lazuli::Plan& plan);

// Whether plans for a GPU have the kernels of compute capability 9.0. Those made without one do. On
// any other card, the test is reported as skipped.
bool plans_for_hopper();

// The largest element, found on the host. It is NaN if any element is.
template <lazuli::Expression E>
double largest_of(const E& e) {
  const auto elements = e.to_host();
  const bool has_nan = std::ranges::any_of(elements, [](double x) { return std::isnan(x); });
  return has_nan ? std::nan("") : std::ranges::max(elements);
}

// Where no GPU would do it, compiles the plan's kernels with NVRTC. A warning is a failure.
void check_kernels_compile(const lazuli::Plan& plan);

// destination = e. Returns the plan for a GPU.
template <class D, class E>
lazuli::Plan run(D&& destination, const E& e) {
  lazuli::Plan plan = lazuli::explain(destination, e, lazuli::Target::cuda);
  check_kernels_compile(plan);
  destination = e;
  return plan;
}

// The elements row by row, as they would be written.
template <lazuli::Expression E>
std::vector<typename E::value_type> listed(const E& e) {
  return e.to_host(lazuli::row_major);
}

// A new, empty directory, removed with all that it holds.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace support

template <class T>
struct doctest::StringMaker<std::vector<T>> {
  static String convert(const std::vector<T>& values) {
    String joined = "[";
    for (std::size_t k = 0; k < values.size() && k < 20; ++k) {
      joined += (k == 0 ? "" : " ") + toString(values[k]);
    }
    return joined + "]";
  }
};
