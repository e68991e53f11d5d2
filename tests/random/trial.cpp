#include "trial.hpp"

#include "exact/bounded.hpp"

#include <lazuli/core/text.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <utility>

namespace trials {
namespace {

using lazuli::detail::text;

constexpr double most_work = 6e6;
constexpr Index guard_size = 16;
// Finite, because arithmetic can leave a NaN's bits as they were.
constexpr Number guard{7776, -7776};

Index random_size(Dice& dice) {
  const Index percentile = dice.below(100);
  if (percentile < 3) {
    return 0;
  }
  if (percentile < 42) {
    return dice.among({1, 1, 2, 3, 4, 5, 6, 7, 8});
  }
  if (percentile < 76) {
    return dice.among({9, 13, 15, 16, 17, 31, 32, 33, 63, 64, 64, 65});
  }
  if (percentile < 92) {
    return dice.among({97, 127, 128, 129, 255, 256, 257});
  }
  return dice.among({521, 1024, 1031, 4096, 4099, 20011, 65537});
}

Exact exact_of(const Memory& memory, const Placement& placement) {
  Exact::Members members;
  for (Index k = 0; k < placement.sizes.count; ++k) {
    members.push_back(std::make_shared<const exact::Bounded>(
        exact::Bounded::of(placement.sizes.rows, placement.sizes.cols, [&](Index i, Index j) {
          return exact::Element::exactly(memory.before(placement.position(i, j, k)));
        })));
  }
  return {placement.rank == Rank::batch ? Exact::Kind::batch : Exact::Kind::array, memory.type(),
          std::move(members)};
}

bool is_within_bound(Number got, const exact::Element& expected) {
  if (std::isnan(expected.magnitude) && expected.error == 0) {
    return std::isnan(std::abs(got));
  }
  return !std::isfinite(expected.error) ||
         std::abs(exact::Wide(got) - expected.value) <= expected.error;
}

}  // namespace

Trial::FreeSizes Trial::sizes(const Work& work) {
  while (true) {
    FreeSizes sizes{};
    for (Index& size : sizes) {
      size = random_size(dice_);
    }
    // A product may be empty while one of its factors is vast.
    FreeSizes nonzero = sizes;
    std::ranges::replace(nonzero, 0, 1);
    if (std::apply(work, sizes) >= 0 && std::apply(work, nonzero) <= most_work) {
      description_ +=
          text("m, n, k, p: ", sizes[0], ", ", sizes[1], ", ", sizes[2], ", ", sizes[3], "\n");
      return sizes;
    }
  }
}

void Trial::fill(Memory& memory, const Placement& placement, const Contents& contents) {
  const Elements element = contents(placement.sizes);
  placement.for_each([&](Index i, Index j, Index k) {
    memory.set(placement.position(i, j, k), element(i, j, dice_.number()));
  });
}

Trial::Placed& Trial::add_destination(ElementType type, Rank rank, Sizes sizes,
                                      const Contents& contents) {
  Placement placement = Placement::random(rank, sizes, dice_);
  placement.lowest += guard_size;
  // With room for an operand that overlaps it.
  Memory& memory = memories_.emplace_back(type, 3 * placement.end() + guard_size, guard);
  fill(memory, placement, contents);
  description_ += text("destination: ", placement.describe(), "\n");
  return destinations_.emplace_back(Placed{&memory, placement, exact_of(memory, placement)});
}

std::optional<Placement> Trial::over_destination(ElementType type, Placement placement) {
  const Placed& destination = destinations_.at(0);
  if (!may_overlap_ || destinations_.size() > 1 || destination.memory->type() != type ||
      !dice_.one_in(4)) {
    return std::nullopt;
  }
  const Placement& under = destination.placement;
  const Index line =
      under.layout == lazuli::col_major ? placement.sizes.rows : placement.sizes.cols;
  if (placement.rank == under.rank && dice_.one_in(2) &&
      (under.rank == Rank::column || (under.rank == Rank::matrix && line <= under.stride))) {
    placement.layout = under.layout;
    placement.stride = under.stride;
  }
  const Index middle = (under.end() - under.lowest) / 2;
  placement.lowest =
      under.lowest + dice_.among({0, 0, 0, 1, -1, -3, std::abs(under.stride), middle});
  return placement.end() <= destination.memory->size() ? std::optional(placement) : std::nullopt;
}

Trial::Placed& Trial::add_operand(ElementType type, Rank rank, Sizes sizes,
                                  const Contents& contents) {
  Placement placement = Placement::random(rank, sizes, dice_);
  Memory* memory = nullptr;
  if (const std::optional<Placement> over = over_destination(type, placement)) {
    Placed& destination = destinations_.front();
    may_overlap_ = false;
    placement = *over;
    memory = destination.memory;
    // The statement may read the destination, so nothing there is made NaN.
    fill(*memory, placement, [&](Sizes given) -> Elements {
      return [element = contents(given)](Index i, Index j, Number random) {
        const Number value = element(i, j, random);
        return Number(std::isnan(value.real()) ? random.real() : value.real(),
                      std::isnan(value.imag()) ? random.imag() : value.imag());
      };
    });
    destination.exact = exact_of(*memory, destination.placement);
  } else {
    // Without a margin, the sanitizers see a read past the end.
    memory =
        &memories_.emplace_back(type, placement.end() + dice_.among({0, guard_size}), unusable);
    fill(*memory, placement, contents);
  }
  description_ += text("operand: ", placement.describe(),
                       memory == destinations_.front().memory ? ", over the destination\n" : "\n");
  return operands_.emplace_back(Placed{memory, placement, exact_of(*memory, placement)});
}

lazuli::Device Trial::next_device() {
  return placing_.one_in(5) ? device_.split_over(nullptr) : device_;
}

// A view that begins further down has other runs than an array of its size.
lazuli::detail::Region Trial::region_for(Placed& placed, const lazuli::detail::Region& in_memory) {
  using lazuli::detail::Region;
  const lazuli::Device device = lazuli::detail::placement_for(placed.placement.rank, next_device());
  if (device.group() == nullptr) {
    return in_memory;
  }
  const lazuli::detail::Shape shape = in_memory.shape();
  const Index top = placing_.among({0, 0, 0, 1, 5});
  const Region all = Region::zeros({top + shape.rows, shape.cols, shape.count}, in_memory.type(),
                                   in_memory.layout(), device);
  description_ += text("  split, from row ", top, "\n");
  return placed.split.emplace(all.part({{shape.rows, shape.cols}, top}), in_memory).first;
}

Operand<lazuli::Vector<Index>> Trial::indices(Index count, Index bound) {
  const lazuli::Vector<Index> drawn =
      lazuli::randi(0, bound, count, lazuli::Seed(dice_.among({1, 2, 3, 4})));
  const std::vector<Index> values = drawn.to_host();
  const auto element = [&](Index i, Index /*j*/) {
    return exact::Element::exactly(static_cast<long double>(values[i]));
  };
  return {drawn.to(next_device()), others_.emplace_back(exact::array_of(
                                       exact::Bounded::of(count, 1, element), exact::unrounded))};
}

Contents Trial::rank_deficient() {
  return [this](Sizes sizes) -> Elements {
    const auto whole = [&](Index, Index) {
      const Number random = 8.0 * dice_.number();
      return exact::Element::exactly({std::round(random.real()), std::round(random.imag())});
    };
    exact::Values values = exact::Bounded::of(sizes.rows, sizes.cols, whole).value;
    const Index dependent = dice_.below(sizes.cols);
    values.col(dependent) = 3.0L * values.col((dependent + 1) % sizes.cols) -
                            5.0L * values.col((dependent + 2) % sizes.cols);
    return [=](Index i, Index j, Number) { return Number(values(i, j)); };
  };
}

Number Trial::coefficient() {
  const Index choice = dice_.below(8);
  return choice < 3 ? Number(choice == 0 ? 1 : 0) : 2.0 * dice_.number();
}

Exact& Trial::keep_scalar(Number value, ElementType type) {
  description_ += text("coefficient: ", value, "\n");
  const auto element = [&](Index, Index) { return exact::Element::exactly(value); };
  return others_.emplace_back(as_scalar(array_of(exact::Bounded::of(1, 1, element), type)));
}

Trial::Entries Trial::sparse_entries(Sizes sizes) {
  Entries entries;
  const Index count = sizes.cols == 0 ? 0 : sizes.rows * dice_.among({0, 1, 3, 3, 9});
  // Uneven rows take another route than even ones.
  const Index crowded = dice_.among({0, count / 2});
  for (Index k = 0; k < count; ++k) {
    entries.rows.push_back(k < crowded ? sizes.rows / 2 : dice_.below(sizes.rows));
    entries.cols.push_back(dice_.below(sizes.cols));
    entries.values.push_back(dice_.number());
  }
  return entries;
}

Exact& Trial::keep_sparse(Sizes sizes, const Entries& entries, ElementType type) {
  exact::Bounded dense = exact::constant(0, sizes.rows, sizes.cols, type).member();
  for (std::size_t k = 0; k < entries.values.size(); ++k) {
    const Index i = entries.rows[k];
    const Index j = entries.cols[k];
    dense.value(i, j) += entries.values[k];
    dense.magnitude(i, j) += std::abs(entries.values[k]);
    dense.error(i, j) += exact::epsilon(type) * dense.magnitude(i, j);
  }
  return others_.emplace_back(array_of(std::move(dense), type));
}

void Trial::compare(const Placed& destination) {
  destination.placement.for_each([&](Index i, Index j, Index k) {
    const Number got = destination.memory->after(destination.placement.position(i, j, k));
    const exact::Element expected = destination.exact.member(k)(i, j);
    if (!is_within_bound(got, expected)) {
      throw Mismatch(text(std::setprecision(17), "element (", i, ", ", j, ") of member ", k, " is ",
                          got, ", not within ", expected.error, " of ", expected.value));
    }
    ++tally_.elements;
    tally_.sharp += expected.error <= std::fmax(expected.magnitude / 10, 1e-6) ? 1 : 0;
  });
}

void Trial::check_untouched(const Memory& memory) const {
  std::vector<bool> may_change(memory.size());
  for (const Placed& destination : destinations_) {
    if (destination.memory == &memory) {
      destination.placement.for_each([&](Index i, Index j, Index k) {
        may_change[destination.placement.position(i, j, k)] = true;
      });
    }
  }
  for (Index position = 0; position < memory.size(); ++position) {
    if (!may_change[position] && !memory.has_same_bits(position)) {
      throw Mismatch(text("position ", position, " is outside the destination, but changed from ",
                          memory.before(position), " to ", memory.after(position)));
    }
  }
}

void Trial::upload() {
  for (Memory& memory : memories_) {
    memory.upload();
  }
  for (const auto* all : {&destinations_, &operands_}) {
    for (const Placed& placed : *all) {
      if (placed.split) {
        lazuli::detail::copy_elements(placed.split->second, placed.split->first);
      }
    }
  }
}

void Trial::download() {
  for (const Placed& placed : destinations_) {
    if (placed.split) {
      lazuli::detail::copy_elements(placed.split->first, placed.split->second);
    }
  }
  for (Memory& memory : memories_) {
    memory.download();
    check_untouched(memory);
  }
}

void Trial::run_each_way(const std::function<void()>& statement,
                         const std::function<void()>& judge) {
  const std::string operands = description_;
  for (const auto kernels : {lazuli::Kernels::fastest, lazuli::Kernels::vendor}) {
    for (const auto order : {lazuli::Order::cheapest, lazuli::Order::as_written}) {
      description_ = text(operands, kernels == lazuli::Kernels::vendor ? "vendor, " : "fastest, ",
                          order == lazuli::Order::cheapest ? "cheapest\n" : "as_written\n");
      upload();
      {
        const lazuli::Scope with_kernels{kernels};
        const lazuli::Scope with_order{order};
        statement();
      }
      download();
      judge();
    }
  }
}

void Trial::check(const std::function<void()>& statement) {
  run_each_way(statement, [&] {
    for (const Placed& destination : destinations_) {
      compare(destination);
    }
  });
}

void Trial::check_refused(const std::function<void()>& statement) {
  bool was_refused = false;
  const auto attempt = [&] {
    try {
      statement();
    } catch (const lazuli::NumericalError&) {
      was_refused = true;
    }
  };
  run_each_way(attempt, [&] {
    if (!std::exchange(was_refused, false)) {
      throw Mismatch("a singular matrix was not refused");
    }
  });
}

void unless_stale(const std::function<void()>& use, const std::function<void()>& instead) {
  try {
    use();
  } catch (const lazuli::Error& error) {
    if (!std::string_view(error.what()).starts_with("[stale]")) {
      throw;
    }
    instead();
  }
}

std::vector<Statement>& statements() {
  static std::vector<Statement> all;
  return all;
}

int reproduce(std::uint64_t seed, void (*statement)(Trial&)) {
  Trial trial(seed);
  try {
    statement(trial);
  } catch (const std::exception& error) {
    std::cerr << trial.description() << error.what() << '\n';
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}

}  // namespace trials
