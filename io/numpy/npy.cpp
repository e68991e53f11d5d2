#include <lazuli/io/formats.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/numpy/npy_header.hpp>

#include <algorithm>
#include <cstring>

namespace lazuli::detail {
namespace npy {
namespace {

Shape checked_shape(const Header& header, Rank rank, const InputFile& file) {
  const std::vector<Index>& sizes = header.sizes;
  if (sizes.size() > 3 || (sizes.size() == 3) != (rank == Rank::batch)) {
    file.fail(text("it has ", sizes.size(), " axes; a Batch takes 3, and a Matrix up to 2"));
  }
  const auto size = [&](std::size_t axis) { return axis < sizes.size() ? sizes[axis] : 1; };
  const Shape shape =
      rank == Rank::batch ? Shape{size(1), size(2), size(0)} : Shape{size(0), size(1)};
  // Even beside a size of 0, the others must be small enough to multiply.
  double span = 1;
  for (const Index each : sizes) {
    span *= static_cast<double>(std::max<Index>(each, 1));
  }
  if (span > 0x1p56 || shape.size() * header.parts * header.number.bytes != file.bytes_left()) {
    file.fail(text("its header promises ", shape, " elements of ",
                   header.parts * header.number.bytes, " bytes, but ", file.bytes_left(),
                   " bytes follow it"));
  }
  return shape;
}

// So many numbers, of which the first is that far into the array.
void read_converted(InputFile& file, const Header& header, Run numbers, ElementType type,
                    std::byte* into) {
  const ElementType real = real_type(type);
  const Index step = size_of(type) / size_of(real) / header.parts;
  const Index width = header.number.bytes;
  constexpr Index at_once = 1 << 14;
  const Region chunk = file.room_for({std::min(at_once, numbers.count), 1}, ElementType::float64);
  for (Index done = 0; done < numbers.count; done += at_once) {
    const Index count = std::min(at_once, numbers.count - done);
    file.read(chunk.first(), count * width);
    for (Index k = 0; k < count && header.byte_order != std::endian::native; ++k) {
      std::reverse(chunk.first() + k * width, chunk.first() + (k + 1) * width);
    }
    std::byte* converted = into + done * step * size_of(real);
    std::memset(converted, 0, step == 1 ? 0 : count * step * size_of(real));
    if (const auto misfit =
            convert_numbers(header.number, chunk.first(), count, real, converted, step)) {
      file.fail(text("element ", (numbers.first + done + *misfit) / header.parts,
                     ", counted from 0 in the file's order, ", misfit_of(real)));
    }
  }
}

void read_elements(InputFile& file, const Header& header, Run elements, ElementType type,
                   std::byte* into) {
  // A bool has to be checked, because no byte but 0 and 1 may be read as one.
  if (header.number == storable_of(type) && (header.parts == 2) == is_complex(type) &&
      header.byte_order == std::endian::native && type != ElementType::bfloat16 &&
      type != ElementType::boolean) {
    file.read(into, elements.count * size_of(type));
  } else {
    read_converted(file, header, {elements.first * header.parts, elements.count * header.parts},
                   type, into);
  }
}

// Calls visit(run) for each run of the file's elements that some rows or members have.
void for_each_run(Shape whole, Rank rank, Layout order, Run own, const auto& visit) {
  if (whole.empty() || own.count == 0) {
    return;
  }
  const Index lines = rank == Rank::batch ? whole.count : whole.rows;
  const Index each = whole.size() / lines;
  if (order == row_major || own.count == lines) {
    return visit(Run{own.first * each, own.count * each});
  }
  for (Index k = 0; k < each; ++k) {
    visit(Run{k * lines + own.first, own.count});
  }
}

}  // namespace
}  // namespace npy

NpyPart read_npy(InputFile& file, ElementType type, Rank rank, const Communicator* group) {
  const npy::Header header = npy::read_header(file);
  Shape whole = npy::checked_shape(header, rank, file);
  if (header.parts == 2 && !is_complex(type)) {
    file.fail("the array is complex; load it with std::complex elements");
  }
  whole = rank == Rank::column && whole.rows == 1 ? whole.transposed() : whole;
  Shape shape = whole;
  Index& lines = rank == Rank::batch ? shape.count : shape.rows;
  const Run own = group != nullptr ? RankRuns{group, lines}.own() : Run{0, lines};
  lines = own.count;
  const Region array = file.room_for(shape, type);
  std::byte* next = array.first();
  Index passed = 0;
  npy::for_each_run(whole, rank, header.order, own, [&](Run run) {
    file.skip((run.first - std::exchange(passed, run.end())) * header.parts * header.number.bytes);
    npy::read_elements(file, header, run, type,
                       std::exchange(next, next + run.count * size_of(type)));
  });
  // In Fortran's order it is the members that are neighbours.
  const bool interleaves = header.order == col_major && shape.count > 1 && !shape.empty();
  return {whole,
          array.seen_as(interleaves ? Strided{shape, shape.count, shape.count * shape.rows, 1}
                                    : tight(shape, header.order),
                        header.order)};
}

void write_npy(const Region& array, Rank rank, OutputFile& file) {
  const auto [rows, cols, count] = array.shape();
  const std::string header = npy::header_for(array, rank);
  const Region::Split* split = array.split();
  if (split == nullptr || split->runs.group->rank == 0) {
    file.write(header);
  }
  const Index size = size_of(array.type());
  const char* next = reinterpret_cast<const char*>(array.local_first());
  const Run own = split != nullptr ? split->runs.own() : Run{0, rank == Rank::batch ? count : rows};
  npy::for_each_run(array.shape(), rank, array.layout(), own, [&](Run run) {
    file.move_to(std::ssize(header) + run.first * size);
    file.write(
        {std::exchange(next, next + run.count * size), static_cast<std::size_t>(run.count * size)});
  });
}

}  // namespace lazuli::detail
