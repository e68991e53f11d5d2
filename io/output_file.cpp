#include <lazuli/io/output_file.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/input_file.hpp>

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <random>
#include <tuple>

namespace lazuli::detail {

namespace fs = std::filesystem;

OutputFile::OutputFile(const fs::path& path) try : name_(path) {
  // Through a link, it is the file behind it that is replaced.
  target_ = fs::weakly_canonical(path);
  while (fs::is_symlink(target_)) {
    target_ = fs::weakly_canonical(target_.parent_path() / fs::read_symlink(target_));
  }
  const fs::file_status old = fs::status(target_);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    refuse_file(path, "it is not a regular file");
  }
  check(!fs::exists(old) || access(target_.c_str(), W_OK) == 0);
  draft_ = target_.parent_path() / text(".lazuli-", getpid(), '-', std::random_device()());
  stream_.reset(std::fopen(draft_.c_str(), "wbxe"));
  check(stream_ != nullptr);
  if (struct stat before{}; stat(target_.c_str(), &before) == 0) {
    // Each as far as this user and this file system may.
    const int draft = fileno(stream_.get());
    std::ignore = fchown(draft, static_cast<uid_t>(-1), before.st_gid);
    std::ignore = fchown(draft, before.st_uid, static_cast<gid_t>(-1));
    std::ignore = fchmod(draft, before.st_mode);
  }
  if (is_gzipped(path)) {
    compressor_ = gzip_into(fileno(stream_.get()));
    if (compressor_ == nullptr) {
      fs::remove(draft_);
      check(false);
    }
  }
} catch (const fs::filesystem_error& error) {
  refuse_file(path, error.code().message());
}

OutputFile::OutputFile(fs::path path, const fs::path& draft) : name_(std::move(path)) {
  stream_.reset(std::fopen(draft.c_str(), "r+be"));
  if (stream_ == nullptr && errno == ENOENT) {
    refuse_file(name_, "a split array can be saved only in a folder that all the ranks share");
  }
  check(stream_ != nullptr);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

void OutputFile::move_to(std::int64_t offset) {
  check(fseeko(stream_.get(), offset, SEEK_SET) == 0);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty()) {
    check(compressor_ != nullptr ? gzfwrite(bytes.data(), bytes.size(), 1, compressor_.get()) == 1
                                 : std::fwrite(bytes.data(), bytes.size(), 1, stream_.get()) == 1);
  }
}

void OutputFile::close() {
  check(compressor_ == nullptr || gzclose(compressor_.release()) == Z_OK);
  check(stream_ == nullptr ||
        (std::fflush(stream_.get()) == 0 && fsync(fileno(stream_.get())) == 0 &&
         std::fclose(stream_.release()) == 0));
}

void OutputFile::commit() {
  close();  // the data must reach the disk before the new name does
  check(std::rename(draft_.c_str(), target_.c_str()) == 0);
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) {
    refuse_file(name_, "it cannot be saved: " + std::generic_category().message(errno));
  }
}

}  // namespace lazuli::detail
