#include <lazuli/io/compression.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/input_file.hpp>
#include <lazuli/io/numerals.hpp>

#include <fcntl.h>
#include <zlib.h>

#include <fstream>

namespace lazuli::detail {
namespace {

// A file may be several that were joined. gzread would stop without a word at one whose first
// bytes are damaged.
class GzipReader {
 public:
  explicit GzipReader(const std::filesystem::path& path)
      : path_(path), file_(path, std::ios::binary) {
    constexpr int with_gzip_header = MAX_WBITS + 16;
    if (!file_) {
      refuse_file(path, std::generic_category().message(errno));
    }
    if (inflateInit2(&stream_, with_gzip_header) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  GzipReader(const GzipReader&) = delete;
  GzipReader& operator=(const GzipReader&) = delete;
  ~GzipReader() { inflateEnd(&stream_); }

  // It returns 0 at the end.
  Index read(std::span<char> room) {
    stream_.next_out = reinterpret_cast<Bytef*>(room.data());
    stream_.avail_out = static_cast<uInt>(room.size());
    while (stream_.avail_out > 0 && (has_input() || status_ != Z_STREAM_END)) {
      if (status_ != Z_STREAM_END) {
        status_ = inflate(&stream_, Z_NO_FLUSH);
      } else if (*stream_.next_in != 0) {
        status_ = inflateReset(&stream_);
      } else {  // an archiver has padded it
        ++stream_.next_in;
        --stream_.avail_in;
      }
      if (status_ != Z_OK && status_ != Z_STREAM_END) {
        refuse_file(path_, text("it cannot be expanded: ",
                                stream_.msg != nullptr ? stream_.msg : "unexpected end of file"));
      }
    }
    return std::ssize(room) - stream_.avail_out;
  }

  [[nodiscard]] Index bytes_used() const { return bytes_read_ - stream_.avail_in; }

 private:
  bool has_input() {
    if (stream_.avail_in == 0) {
      if (file_.read(input_.data(), std::ssize(input_)).bad()) {
        refuse_file(path_, std::generic_category().message(errno));
      }
      bytes_read_ += file_.gcount();
      stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
      stream_.avail_in = static_cast<uInt>(file_.gcount());
    }
    return stream_.avail_in > 0;
  }

  std::filesystem::path path_;
  std::ifstream file_;
  std::string input_ = std::string(1 << 16, '\0');
  Index bytes_read_ = 0;
  z_stream stream_{};
  int status_ = Z_OK;
};

}  // namespace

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
  GzipReader reader(path);
  return read_to_the_end(path, [&](std::span<char> room, Index done) {
    check_expansion(path, done, reader.bytes_used());
    return reader.read(room);
  });
}

// Level 1 is the quickest, and cannot reach the ratio past which a file is refused.
GzipHandle gzip_into(int descriptor) {
  return {gzdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "wb1"), gzclose};
}

}  // namespace lazuli::detail
