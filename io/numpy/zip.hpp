// Zip archives. The names of their members are only ever compared, and never used as paths.
#pragma once

#include <lazuli/io/input_file.hpp>
#include <lazuli/io/output_file.hpp>

#include <map>
#include <vector>

struct zip;  // NOLINT(readability-identifier-naming): libzip's name

namespace lazuli::detail {

using ZipHandle = std::unique_ptr<zip, void (*)(zip*)>;

class ZipReader {
 public:
  explicit ZipReader(std::filesystem::path path);

  // With their places in the archive.
  [[nodiscard]] const std::map<std::string, Index>& members() const { return members_; }
  [[nodiscard]] std::string comment() const;
  [[nodiscard]] InputFile open(const std::string& member) const;

  [[noreturn]] void fail(const std::string& cause) const { refuse_file(path_, cause); }

 private:
  std::filesystem::path path_;
  Index bytes_;
  ZipHandle archive_;
  std::map<std::string, Index> members_;
};

struct ZipMember {
  std::string name;
  std::string head;
  std::span<const std::byte> body = {};
};

// The members are not compressed.
void write_zip(std::span<const ZipMember> members, const std::string& comment, OutputFile& file);

}  // namespace lazuli::detail
