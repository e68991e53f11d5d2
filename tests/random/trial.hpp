// One run of a random statement: its sizes, its operands and its verdict. A seed decides them all.
#pragma once

#include "contents.hpp"

#include <deque>
#include <stdexcept>

namespace trials {

using exact::Exact;
using lazuli::bfloat16;
using lazuli::float16;
using lazuli::per_col;
using lazuli::per_row;
using cfloat = std::complex<float>;
using cdouble = std::complex<double>;

LAZULI_FUNCTION(excess, (a, b), a > b ? a - b : 0)
LAZULI_DERIVATIVE(excess, (a, b), a > b, where(a > b, -1, 0))

struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Results that were compared. A sharp one has a bound of under a tenth of its magnitude.
struct Tally {
  Index elements = 0;
  Index sharp = 0;
};

template <class Value>
struct Operand {
  Value value;
  Exact& exact;
};

class Trial {
 public:
  using FreeSizes = std::array<Index, 4>;
  // The oracle's operations for those sizes, or a negative number if the statement refuses them.
  using Work = std::function<double(Index, Index, Index, Index)>;

  // If the device is split, so are most of the arrays, and the rest are whole on every rank.
  explicit Trial(std::uint64_t seed, lazuli::Device device = lazuli::default_device())
      : dice_(seed), device_(device), placing_(~seed) {}

  FreeSizes sizes(const Work& work);
  Index beside_diagonal() { return dice_.among({0, 1, 1, 2, 3, 8, 40}); }
  lazuli::Triangle triangle() { return dice_.one_in(2) ? lazuli::upper : lazuli::lower; }
  lazuli::Diag diag() { return dice_.one_in(3) ? lazuli::unit_diag : lazuli::Diag::stored; }

  // A power of two that T holds, although it cannot hold its square.
  template <class T>
  double far() {
    const auto eighths = static_cast<int>(dice_.among({-6, -5, 5, 6}));
    return std::ldexp(1.0, highest_exponent<T> * eighths / 8);
  }

  // One of which T cannot hold many more.
  template <class T>
  double top() {
    return std::ldexp(1.0, highest_exponent<T> - static_cast<int>(dice_.among({2, 3})));
  }

  // Whole numbers, with one column that is exactly a sum of multiples of two others.
  Contents rank_deficient();

  // Destinations come first. If there is only one, an operand may overlap it.
  template <class T, Rank R>
  Operand<lazuli::View<T, R>> destination(Sizes sizes, const Contents& contents) {
    return viewed<T, R>(add_destination(type_of<T>, R, sizes, contents));
  }

  template <class T, Rank R>
  Operand<lazuli::View<const T, R>> operand(Sizes sizes, const Contents& contents) {
    return viewed<const T, R>(add_operand(type_of<T>, R, sizes, contents));
  }

  template <class T>
  Operand<T> number(Number given) {
    const T value = lazuli::detail::narrow<T>(given);
    return {value, keep_scalar(lazuli::detail::widen(value), type_of<T>)};
  }

  template <class T>
  Operand<lazuli::Scalar<T>> scalar(Number given) {
    const Operand<T> drawn = number<T>(given);
    return {lazuli::Scalar<T>(drawn.value), drawn.exact};
  }

  // With repeats.
  Operand<lazuli::Vector<Index>> indices(Index count, Index bound);

  // Often 0 or 1.
  Number coefficient();

  template <class T>
  Operand<lazuli::Sparse<T>> sparse(Sizes sizes) {
    const Entries entries = sparse_entries(sizes);
    std::vector<T> values;
    std::vector<Number> kept;
    for (const Number value : entries.values) {
      kept.push_back(lazuli::detail::widen(values.emplace_back(lazuli::detail::narrow<T>(value))));
    }
    return {lazuli::Sparse<T>(sizes.rows, sizes.cols, entries.rows, entries.cols, values,
                              next_device()),
            keep_sparse(sizes, {entries.rows, entries.cols, kept}, type_of<T>)};
  }

  template <class T, lazuli::MatrixExpression E>
  Operand<lazuli::Sparse<T>> assembled(const E& formula, const Exact& expected) {
    return {formula, others_.emplace_back(exact::cast<T>(expected))};
  }

  // Runs it under each setting. Each destination's Exact must by now be what it should become.
  void check(const std::function<void()>& statement);
  // The same, where it writes the gradient of `loss` by x to the only destination.
  void check_gradient(Exact& x, const std::function<Exact()>& loss,
                      const std::function<void()>& statement);
  // Under each setting, it has to throw NumericalError.
  void check_refused(const std::function<void()>& statement);

  [[nodiscard]] const std::string& description() const { return description_; }
  [[nodiscard]] Tally tally() const { return tally_; }

 private:
  template <class T>
  static constexpr ElementType type_of = lazuli::detail::element_type_of<T>;

  template <class T>
  static constexpr int highest_exponent =
      std::numeric_limits<decltype(std::abs(T{}))>::max_exponent;

  struct Placed {
    Memory* memory;
    Placement placement;
    Exact exact;
    // Where the statement finds it instead, and what fills that from the memory.
    std::optional<std::pair<lazuli::detail::Region, lazuli::detail::Region>> split = {};
  };

  struct Entries {
    std::vector<Index> rows;
    std::vector<Index> cols;
    std::vector<Number> values;
  };

  template <class T, Rank R>
  Operand<lazuli::View<T, R>> viewed(Placed& placed) {
    return {lazuli::View<T, R>(
                region_for(placed, placed.placement.view<T, R>(*placed.memory).region())),
            placed.exact};
  }

  lazuli::Device next_device();
  lazuli::detail::Region region_for(Placed& placed, const lazuli::detail::Region& in_memory);
  Placed& add_destination(ElementType type, Rank rank, Sizes sizes, const Contents& contents);
  Placed& add_operand(ElementType type, Rank rank, Sizes sizes, const Contents& contents);
  std::optional<Placement> over_destination(ElementType type, Placement placement);
  void fill(Memory& memory, const Placement& placement, const Contents& contents);
  Entries sparse_entries(Sizes sizes);
  Exact& keep_scalar(Number value, ElementType type);
  Exact& keep_sparse(Sizes sizes, const Entries& entries, ElementType type);
  void upload();
  void download();
  void run_each_way(const std::function<void()>& statement, const std::function<void()>& judge);
  void compare(const Placed& destination);
  void check_untouched(const Memory& memory) const;

  Dice dice_;
  lazuli::Device device_;
  Dice placing_;  // apart, so that a seed gives the same operands on any number of ranks
  std::deque<Memory> memories_;
  std::deque<Placed> destinations_;
  std::deque<Placed> operands_;
  std::deque<Exact> others_;
  bool may_overlap_ = device_.group() == nullptr;
  std::string description_;
  Tally tally_;
};

// After std::swap, a view or a graph may either be right or say that it is stale.
void unless_stale(const std::function<void()>& use, const std::function<void()>& instead);

struct Statement {
  int number;
  std::string_view source;
  void (*run)(Trial&);
};

std::vector<Statement>& statements();

// The exit code of a program that repeats one trial.
int reproduce(std::uint64_t seed, void (*statement)(Trial&));

// The exit code of: program [shapes [part parts]]. It runs each statement on that many shapes.
// Several processes can share the work, each with its own part, counted from 0.
int run_statements(std::span<char*> arguments, lazuli::Device device);

}  // namespace trials
