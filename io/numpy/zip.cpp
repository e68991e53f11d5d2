#include <lazuli/io/numpy/zip.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/numerals.hpp>

#include <zip.h>

namespace lazuli::detail {
namespace {

class ZipError {
 public:
  ZipError() { zip_error_init(&error_); }
  ZipError(const ZipError&) = delete;
  ZipError& operator=(const ZipError&) = delete;
  ~ZipError() { zip_error_fini(&error_); }

  zip_error_t* get() { return &error_; }
  const char* message() { return zip_error_strerror(&error_); }

 private:
  zip_error_t error_{};
};

using ZipSource = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

// The archive and the source each keep their own reference.
ZipHandle archive_in(const ZipSource& source, int flags, ZipError& error) {
  ZipHandle archive(source ? zip_open_from_source(source.get(), flags, error.get()) : nullptr,
                    zip_discard);
  if (archive != nullptr) {
    zip_source_keep(source.get());
  }
  return archive;
}

bool add_member(zip_t* archive, const ZipMember& member) {
  // libzip only reads them.
  const auto fragment = [](std::span<const std::byte> bytes) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
    return zip_buffer_fragment_t{
        reinterpret_cast<zip_uint8_t*>(const_cast<std::byte*>(bytes.data())), bytes.size()};
  };
  const std::array fragments{fragment(std::as_bytes(std::span(member.head))),
                             fragment(member.body)};
  const ZipSource source(zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0),
                         zip_source_free);
  const zip_int64_t place =
      source ? zip_file_add(archive, member.name.c_str(), source.get(), ZIP_FL_ENC_UTF_8) : -1;
  if (place < 0) {
    return false;
  }
  zip_source_keep(source.get());
  return zip_set_file_compression(archive, place, ZIP_CM_STORE, 0) == 0;
}

}  // namespace

ZipReader::ZipReader(std::filesystem::path path)
    : path_(std::move(path)), bytes_(size_of_file(path_)), archive_(nullptr, zip_discard) {
  ZipError error;
  archive_ =
      archive_in({zip_source_file_create(path_.c_str(), 0, -1, error.get()), zip_source_free},
                 ZIP_RDONLY, error);
  if (archive_ == nullptr) {
    fail(text("it cannot be read as a zip archive: ", error.message()));
  }
  for (Index place = 0; place < zip_get_num_entries(archive_.get(), 0); ++place) {
    const char* const name = zip_get_name(archive_.get(), place, 0);
    if (name != nullptr && !members_.emplace(name, place).second) {
      fail(text("it has two members called ", excerpt(name)));
    }
  }
}

std::string ZipReader::comment() const {
  const char* const comment = zip_get_archive_comment(archive_.get(), nullptr, 0);
  return comment != nullptr ? comment : "";
}

InputFile ZipReader::open(const std::string& member) const {
  const auto found = members_.find(member);
  if (found == members_.end()) {
    fail(text("it has no member called ", excerpt(member)));
  }
  const std::string label = text(path_.string(), ", member ", excerpt(member));
  zip_stat_t facts{};
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive_.get(), found->second, 0), zip_fclose);
  if (file == nullptr || zip_stat_index(archive_.get(), found->second, 0, &facts) != 0) {
    refuse_file(label, zip_strerror(archive_.get()));
  }
  const auto promised = static_cast<Index>(std::min(facts.size, zip_uint64_t{1} << 62));
  check_expansion(label, promised, bytes_);
  return {label, read_to_the_end(label, [&](std::span<char> room, Index done) {
            const Index count = zip_fread(file.get(), room.data(), room.size());
            if (count < 0) {
              refuse_file(label, text("it is damaged: ", zip_file_strerror(file.get())));
            }
            if (count > 0 ? done + count > promised : done != promised) {
              refuse_file(label, text("it is damaged: it does not have the ", promised,
                                      " bytes that the archive says it has"));
            }
            return count;
          })};
}

// The archive is made in memory, so that it is OutputFile which puts it in the old one's place.
void write_zip(std::span<const ZipMember> members, const std::string& comment, OutputFile& file) {
  const auto check = [&](bool succeeded, zip_error_t* error) {
    if (!succeeded) {
      refuse_file(file.name(), text("it cannot be saved: ", zip_error_strerror(error)));
    }
  };
  ZipError error;
  const ZipSource bytes(zip_source_buffer_create(nullptr, 0, 0, error.get()), zip_source_free);
  ZipHandle archive = archive_in(bytes, ZIP_TRUNCATE, error);
  check(archive != nullptr, error.get());
  const auto add = [&](const ZipMember& member) { return add_member(archive.get(), member); };
  check(std::ranges::all_of(members, add) &&
            zip_set_archive_comment(archive.get(), comment.data(),
                                    static_cast<zip_uint16_t>(comment.size())) == 0,
        zip_get_error(archive.get()));
  if (zip_t* const whole = archive.release(); zip_close(whole) != 0) {
    archive.reset(whole);
    check(false, zip_get_error(whole));
  }
  check(zip_source_open(bytes.get()) == 0, zip_source_error(bytes.get()));
  std::string piece(1 << 20, '\0');
  while (const Index count = zip_source_read(bytes.get(), piece.data(), piece.size())) {
    check(count > 0, zip_source_error(bytes.get()));
    file.write(std::string_view(piece).substr(0, count));
  }
}

}  // namespace lazuli::detail
