// A file that takes the place of an old one only once it is whole.
#pragma once

#include <lazuli/io/compression.hpp>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace lazuli::detail {

class OutputFile {
 public:
  // What goes into a .gz file is compressed.
  explicit OutputFile(const std::filesystem::path& path);
  // Writes into the draft that another rank has made, and will commit.
  OutputFile(std::filesystem::path path, const std::filesystem::path& draft);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Without a commit, it leaves nothing behind.
  ~OutputFile();

  [[nodiscard]] const std::filesystem::path& name() const { return name_; }
  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }

  void move_to(std::int64_t offset);
  void write(std::string_view bytes);
  // Writes the text and empties it, once there is enough to be worth a call.
  void drain(std::string& text) {
    if (constexpr std::size_t enough = 1 << 16; text.size() >= enough) {
      write(text);
      text.clear();
    }
  }
  // It returns once all that has been written is on the disk.
  void close();
  void commit();

 private:
  void check(bool succeeded) const;

  std::filesystem::path name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_{nullptr, &std::fclose};
  GzipHandle compressor_{nullptr, nullptr};
};

}  // namespace lazuli::detail
