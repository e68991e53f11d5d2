#pragma once

#include <lazuli/core/shape.hpp>

#include <omp.h>

#include <algorithm>
#include <exception>

namespace lazuli::detail::cpu_backend {

// Calls work(first, last) on ranges that cover 0 to `count`, one range for each thread. Results
// must not depend on where the ranges end.
template <class Work>
void parallel_ranges(Index count, Index elements_touched, const Work& work) {
  constexpr Index elements_worth_a_thread = 1 << 15;
  const auto threads = static_cast<int>(
      std::min({count, elements_touched / elements_worth_a_thread, Index{omp_get_max_threads()}}));
  if (threads <= 1) {
    return work(Index{0}, count);
  }
  std::exception_ptr failure;  // an exception cannot leave an OpenMP region
#pragma omp parallel for num_threads(threads) default(none) shared(work, count, threads, failure)
  for (int thread = 0; thread < threads; ++thread) {
    try {
      work(count * thread / threads, count * (thread + 1) / threads);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace lazuli::detail::cpu_backend
