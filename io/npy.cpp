#include <lazuli/io/formats.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/npy_header.hpp>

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

void read_converted(InputFile& file, const Header& header, const Region& into) {
  const ElementType real = real_type(into.type());
  const Index step = size_of(into.type()) / size_of(real) / header.parts;
  const Index width = header.number.bytes;
  constexpr Index at_once = 1 << 14;
  const Region chunk = file.room_for({at_once, 1}, ElementType::float64);
  for (Index done = 0; file.bytes_left() > 0; done += at_once) {
    const Index count = std::min(at_once, file.bytes_left() / width);
    file.read(chunk.first(), count * width);
    for (Index k = 0; k < count && header.byte_order != std::endian::native; ++k) {
      std::reverse(chunk.first() + k * width, chunk.first() + (k + 1) * width);
    }
    std::byte* converted = into.first() + done * step * size_of(real);
    std::memset(converted, 0, step == 1 ? 0 : count * step * size_of(real));
    if (const auto misfit =
            convert_numbers(header.number, chunk.first(), count, real, converted, step)) {
      file.fail(text("element ", (done + *misfit) / header.parts, ", counted from 0 in the file's ",
                     "order, ", misfit_of(real)));
    }
  }
}

}  // namespace
}  // namespace npy

Region read_npy(InputFile& file, ElementType type, Rank rank) {
  const npy::Header header = npy::read_header(file);
  const Shape shape = npy::checked_shape(header, rank, file);
  if (header.parts == 2 && !is_complex(type)) {
    file.fail("the array is complex; load it with std::complex elements");
  }
  const Region array = file.room_for(shape, type);
  // A bool has to be checked, because no byte but 0 and 1 may be read as one.
  if (header.number == storable_of(type) && (header.parts == 2) == is_complex(type) &&
      header.byte_order == std::endian::native && type != ElementType::bfloat16 &&
      type != ElementType::boolean) {
    file.read(array.first(), file.bytes_left());
  } else {
    npy::read_converted(file, header, array);
  }
  // In Fortran's order it is the members that are neighbours.
  const bool interleaves = header.order == col_major && shape.count > 1 && !shape.empty();
  return array.seen_as(interleaves ? Strided{shape, shape.count, shape.count * shape.rows, 1}
                                   : tight(shape, header.order),
                       header.order);
}

void write_npy(const Region& array, Rank rank, OutputFile& file) {
  const auto [rows, cols, count] = array.shape();
  std::vector<Index> sizes{rows, cols};
  if (rank == Rank::batch) {
    sizes.insert(sizes.begin(), count);
  } else if (rank == Rank::column || rank == Rank::scalar) {
    sizes.resize(rank == Rank::column ? 1 : 0);
  }
  file.write(npy::header_for(array.type(), array.layout(), sizes));
  file.write({reinterpret_cast<const char*>(array.first()),
              static_cast<std::size_t>(bytes_for(array.shape(), array.type()))});
}

}  // namespace lazuli::detail
