#include <lazuli/io/formats.hpp>

#include <lazuli/io/input_file.hpp>
#include <lazuli/io/numerals.hpp>

namespace lazuli::detail {

FileFormat format_of(const std::filesystem::path& path, Rank rank) {
  const std::string extension = path.extension().string();
  if (is_keyword(extension, ".npy")) {
    return FileFormat::npy;
  }
  if (rank == Rank::batch) {
    refuse_file(path, "only a .npy file can hold a batch");
  }
  if (!is_keyword(extension, ".mtx") && !is_keyword(extension, ".csv")) {
    refuse_file(path, "the name must end in .mtx, .npy or .csv, which tells the format");
  }
  return is_keyword(extension, ".mtx") ? FileFormat::mtx : FileFormat::csv;
}

}  // namespace lazuli::detail
