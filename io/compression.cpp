#include <lazuli/io/compression.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/input_file.hpp>
#include <lazuli/io/numerals.hpp>

#include <fcntl.h>
#include <zlib.h>

namespace lazuli::detail {

bool is_gzipped(const std::filesystem::path& path) {
  return is_keyword(path.extension().string(), ".gz");
}

void check_expansion(const std::filesystem::path& path, Index expanded, Index compressed) {
  constexpr Index always_allowed = Index{1} << 30;
  constexpr Index largest_ratio = 250;
  if (expanded > always_allowed && expanded / largest_ratio > compressed) {
    refuse_file(path, text("it expands past the limit, which is 1 GiB or ", largest_ratio,
                           " times its size; if you trust it, unpack it first"));
  }
}

std::string read_to_the_end(const std::filesystem::path& path,
                            const std::function<Index(std::span<char>, Index)>& read_some) try {
  std::string all;
  std::string piece(1 << 16, '\0');
  while (const Index count = read_some(piece, std::ssize(all))) {
    if (all.size() + count > all.capacity() && !fits_on_host(2 * std::ssize(all))) {
      throw std::bad_alloc();
    }
    all.append(piece, 0, count);
  }
  return all;
} catch (const std::bad_alloc&) {
  refuse_file(path, "it does not fit in memory once it is expanded");
}

std::string gunzipped(const std::filesystem::path& path) {
  const GzipHandle file(gzopen(path.c_str(), "rbe"), gzclose);
  if (file == nullptr) {
    refuse_file(path, std::generic_category().message(errno));
  }
  return read_to_the_end(path, [&](std::span<char> room, Index done) {
    check_expansion(path, done, gzoffset(file.get()));
    const int count = gzread(file.get(), room.data(), static_cast<unsigned>(room.size()));
    int status = Z_OK;
    std::string_view cause = gzerror(file.get(), &status);
    if (status != Z_OK) {
      cause.remove_prefix(cause.starts_with(path.string()) ? path.string().size() + 2 : 0);
      refuse_file(path, text("it cannot be expanded: ", cause));
    }
    return count;
  });
}

// Level 1 is the quickest, and cannot reach the ratio past which a file is refused.
GzipHandle gzip_into(int descriptor) {
  return {gzdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "wb1"), gzclose};
}

}  // namespace lazuli::detail
