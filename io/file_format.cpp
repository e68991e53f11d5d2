#include <lazuli/io/formats.hpp>

#include <lazuli/io/compression.hpp>
#include <lazuli/io/numerals.hpp>

#include <algorithm>

namespace lazuli::detail {

FileFormat format_of(const std::filesystem::path& path, Rank rank) {
  using enum FileFormat;
  constexpr std::array<std::pair<std::string_view, FileFormat>, 9> extensions{{{".npy", npy},
                                                                               {".npz", npz},
                                                                               {".mtx", mtx},
                                                                               {".csv", commas},
                                                                               {".txt", tabs},
                                                                               {".tsv", tabs},
                                                                               {".tab", tabs},
                                                                               {".dat", tabs},
                                                                               {".data", tabs}}};
  const std::string extension = (is_gzipped(path) ? path.stem() : path).extension().string();
  const auto* const found = std::ranges::find_if(
      extensions, [&](const auto& entry) { return is_keyword(extension, entry.first); });
  const bool is_binary =
      found != extensions.end() && (found->second == npy || found->second == npz);
  if (found == extensions.end() || (is_binary && is_gzipped(path))) {
    refuse_file(path,
                "the name tells the format, and must end in .npy or .npz, or in .mtx, .csv, .txt, "
                ".tsv, .tab, .dat or .data, which .gz may follow");
  }
  if (rank == Rank::batch && !is_binary) {
    refuse_file(path, "only a .npy or .npz file can hold a batch");
  }
  return found->second;
}

}  // namespace lazuli::detail
