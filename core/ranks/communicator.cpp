#include <lazuli/core/ranks/communicator.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace lazuli::detail {
namespace {

struct ErrorClass {
  bool (*includes)(const std::exception* error);
  void (*raise)(const std::string& message);
};

template <class Thrown, class Caught = Thrown>
constexpr ErrorClass error_class{
    [](const std::exception* error) { return dynamic_cast<const Caught*>(error) != nullptr; },
    [](const std::string& message) { throw Thrown(message); }};

constexpr std::array error_classes{
    error_class<ShapeError>,           error_class<DeviceError>,
    error_class<NumericalError>,       error_class<FileError>,
    error_class<OutOfMemory>,          error_class<OutOfMemory, std::bad_alloc>,
    error_class<Error, std::exception>};

}  // namespace

std::vector<Index> Communicator::of_every_rank(std::span<const Index> own) const {
  std::vector<Index> all(own.size() * size);
  std::ranges::copy(own, all.begin() + rank * std::ssize(own));
  std::vector<Index> starts(size + 1);
  std::iota(starts.begin(), starts.end(), 0);
  exchange(std::array{Message{.passing = Passing::gather,
                              .data = all.data(),
                              .bytes = std::ssize(std::as_bytes(std::span(all))),
                              .starts = starts}});
  return all;
}

std::string Communicator::broadcast(std::string text, int from) const {
  const Index length = of_every_rank(std::array{std::ssize(text)})[from];
  text.resize(length);
  std::vector<Index> starts(size + 1, length);
  std::fill_n(starts.begin(), from + 1, 0);
  if (length > 0) {
    exchange(std::array{Message{
        .passing = Passing::gather, .data = text.data(), .bytes = length, .starts = starts}});
  }
  return text;
}

void Communicator::on_every_rank(const std::function<void()>& work) const {
  on_every_rank_alike([&] {
    work();
    return 0;
  });
}

void Communicator::on_every_rank_alike(const std::function<std::size_t()>& work) const {
  // The largest of a number and of its complement give both ends of its range.
  std::array<Index, 3> largest{};
  auto& [failure, hash, complement] = largest;
  constexpr Index classes = std::ssize(error_classes);
  std::string message;
  try {
    hash = static_cast<Index>(work());
    complement = ~hash;
  } catch (const std::exception& error) {
    const auto includes = [&](const ErrorClass& each) { return each.includes(&error); };
    failure = (size - rank) * classes +
              (std::ranges::find_if(error_classes, includes) - error_classes.begin());
    message = error.what();
  }
  exchange(std::array{Message{Passing::largest, largest.data(), sizeof largest}});
  if (failure != 0) {
    const int first = size - static_cast<int>(failure / classes);
    error_classes.at(failure % classes)
        .raise(text(broadcast(message, first), " (on rank ", first, ')'));
  }
  if (hash != ~complement) {
    throw Error(
        "[group] the ranks are not running the same statement: its shapes, numbers and paths have "
        "to be the same on all of them, so use local() for work that differs");
  }
}

}  // namespace lazuli::detail
