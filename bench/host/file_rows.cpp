// Loading and saving, beside a plain read or write of as many bytes.
#include "report/report.hpp"

#include <lazuli/lazuli.hpp>

#include <unistd.h>

#include <cstdio>
#include <fstream>

namespace bench {
namespace {

using namespace lazuli;
namespace fs = std::filesystem;

template <class Loaded, class Saved>
void file_rows(const char* what, const char* extension, const Saved& A) {
  const fs::path path = fs::temp_directory_path() / text("lazuli-bench-", getpid(), extension);
  save(path, A);
  const auto bytes = static_cast<Index>(fs::file_size(path));
  require((norm(load<Loaded>(path) * ones<double>(A.cols()) - A * ones<double>(A.cols())) <=
           1e-12 * norm(A))
              .value(),
          what);
  const auto row = [&](const char* verb, const auto& ours, const char* beside, const auto& plain,
                       const char* target) {
    const auto [micros, baseline] =
        in_turns(5, [&] { return wall_micros(ours); }, [&] { return wall_micros(plain); });
    print({text(verb, ' ', what, ", ", bytes / 1000000,
                " MB: ", std::lround(static_cast<double>(bytes) / micros), " MB/s"),
           micros,
           beside,
           baseline,
           {},
           target});
  };
  using Bytes = char[];  // NOLINT(modernize-avoid-c-arrays): a vector would be zeroed first
  std::unique_ptr<Bytes> content;
  row(
      "load", [&] { static_cast<void>(load<Loaded>(path)); }, "a read",
      [&] {
        content = std::make_unique_for_overwrite<Bytes>(bytes);
        std::ifstream(path, std::ios::binary).read(content.get(), bytes);
      },
      path.extension() == ".npy" ? "near the read" : "100 MB/s");
  row(
      "save", [&] { save(path, A); }, "a write and fsync",
      [&] {
        const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "wb"),
                                                                   std::fclose);
        require(file && std::fwrite(content.get(), bytes, 1, file.get()) == 1 &&
                    std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0,
                "a plain write");
      },
      "");
  fs::remove(path);
}

}  // namespace

void run_file_rows() {
  print_heading("Files");
  const Scope scope{Device::cpu()};
  using Dense = Matrix<double>;
  const Dense A = randn<double>(4000, 4000);
  Dense by_rows(4000, 4000, row_major);
  by_rows = A;
  const auto part = A.block(0, 0, 4000, 1000);
  file_rows<Dense>(".npy in Fortran's order", ".npy", A);
  file_rows<Dense>(".npy in C's order", ".npy", by_rows);
  file_rows<Dense>(".csv of doubles", ".csv", part);
  file_rows<Dense>(".csv of prices", ".csv", Dense(floor(1e4 * randu<double>(1000000, 6)) / 100));
  file_rows<Dense>(".csv of digits", ".csv", Dense(floor(10 * randu<double>(4000, 4000))));
  file_rows<Dense>("a dense .mtx", ".mtx", part);

  constexpr Index n = 1 << 20;
  const auto positions = [&] { return cast<Index>(floor(n * randu<double>(2 * n))).to_host(); };
  file_rows<Sparse<double>>(
      "a sparse .mtx", ".mtx",
      Sparse<double>(n, n, positions(), positions(), randn<double>(2 * n).to_host()));
}

}  // namespace bench
