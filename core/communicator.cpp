#include <lazuli/core/communicator.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <array>

namespace lazuli::detail {

void Communicator::on_every_rank(const std::function<void()>& work) const {
  on_every_rank_alike([&] {
    work();
    return 0;
  });
}

// The planner has another way if memory is short, and all ranks have to take it.
void Communicator::on_every_rank_alike(const std::function<Index()>& work) const {
  std::array<Index, 4> counts{};
  auto& [without_memory, with_other_errors, numbers, squares] = counts;
  std::exception_ptr own;
  try {
    numbers = work();
    squares = numbers * numbers;
  } catch (const OutOfMemory&) {
    own = std::current_exception();
    without_memory = 1;
  } catch (...) {
    own = std::current_exception();
    with_other_errors = 1;
  }
  const bool is_short = without_memory > 0;
  sum(counts.data(), counts.size(), ElementType::index);
  if (own && (!is_short || with_other_errors == 0)) {
    std::rethrow_exception(own);
  }
  if (with_other_errors > 0) {
    throw Error(text("[group] this has failed on ", with_other_errors, " of the ", size,
                     " ranks, whose errors name the cause"));
  }
  if (without_memory > 0) {
    throw OutOfMemory(text("[allocate] there is no room for this on ", without_memory, " of the ",
                           size, " ranks"));
  }
  if (squares * size != numbers * numbers) {
    throw Error(
        "[group] the ranks are not running the same statement: its shapes and its numbers have to "
        "be the same on all of them, so use local() for work that differs");
  }
}

}  // namespace lazuli::detail
