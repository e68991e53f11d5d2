#include <lazuli/core/sparse/matrix.hpp>

#include <lazuli/core/devices/queue.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/sparse/routines.hpp>
#include <lazuli/core/sparse/split.hpp>
#include <lazuli/core/sparse/triplets.hpp>

#include <map>
#include <optional>

namespace lazuli::detail {
namespace {

void wait_for_stream(Device device) {
  if (device.is_gpu()) {
    gpu::wait_for(Queue::current(device).lane());
  }
}

Region copied_to(Device device, const Region& from) {
  Region to = Region::uninitialised(from.shape(), from.type(), col_major, device);
  if (!to.shape().empty()) {
    from.claim(Access::read_only);
    const Device gpu = device.is_gpu() ? device : from.device();
    gpu::copy(Queue::current(gpu).lane(), to.first(), device, from.first(), from.device(),
              bytes_for(to.shape(), to.type()));
    wait_for_stream(gpu);
  }
  return to;
}

Region on_device(Device device, const Region& array) {
  return array.device() == device ? array : copied_to(device, array);
}

// The analysis follows one row after another, so it is the host's.
Region substitution_order(const CsrArrays& matrix, Triangle triangle) {
  const CsrArrays pattern{matrix.shape, on_device(Device::cpu(), matrix.starts),
                          on_device(Device::cpu(), matrix.cols), matrix.values};
  return on_device(matrix.device(), rows_by_level(pattern, triangle));
}

}  // namespace

CsrArrays CsrArrays::with_room(Shape shape, Index nonzeros, ElementType type, Device device) {
  return {shape, Region::zeros({shape.rows + 1, 1}, int32_storage, col_major, device),
          Region::uninitialised({nonzeros, 1}, int32_storage, col_major, device),
          Region::uninitialised({nonzeros, 1}, type, col_major, device)};
}

CsrArrays CsrArrays::on(Device to) const {
  return {shape, on_device(to, starts), on_device(to, cols), on_device(to, values)};
}

void CsrArrays::claim(Access access) const {
  for (const Region* array : {&starts, &cols, &values}) {
    array->claim(access);
  }
}

struct SparseMatrix::Derived {
  std::mutex mutex;  // guards the rest
  std::optional<CsrArrays> by_cols;
  std::map<SparseArray, Region> others;
};

SparseMatrix::SparseMatrix(CsrArrays arrays, const Sparsity& sparsity)
    : by_rows_(std::move(arrays)), sparsity_(sparsity), derived_(std::make_unique<Derived>()) {}

SparseMatrix::SparseMatrix(const Triplets& triplets, Device device)
    : SparseMatrix(compressed(triplets), {}) {
  sparsity_ = sparsity_on_host(by_rows_);
  by_rows_ = by_rows_.on(device);
}

SparseMatrix::SparseMatrix(std::shared_ptr<const SplitSparse> split, const Sparsity& sparsity)
    : SparseMatrix(split->own_rows->arrays(), sparsity) {
  split_ = std::move(split);
}

SparseMatrix::~SparseMatrix() = default;

const SparseMatrix& SparseMatrix::share(SparseShare which) const {
  if (which == SparseShare::all) {
    return *this;
  }
  return which == SparseShare::own_rows ? *split_->own_rows : *split_->near_columns;
}

const CsrArrays& SparseMatrix::arrays(Layout order) const {
  if (split_) {
    throw DeviceError("[split] this needs all of a Sparse: copy it with to(default_device())");
  }
  if (order == row_major) {
    return by_rows_;
  }
  const std::scoped_lock lock(derived_->mutex);
  if (!derived_->by_cols) {
    derived_->by_cols = sparse_transpose(by_rows_);
    wait_for_stream(by_rows_.device());
  }
  derived_->by_cols->claim(Access::read_only);
  return *derived_->by_cols;
}

const Region& SparseMatrix::array(SparseArray which) const {
  using enum SparseArray::Part;
  const CsrArrays& matrix = arrays(which.order);
  if (which.part <= cols) {
    return *std::array{&matrix.values, &matrix.starts, &matrix.cols}.at(
        static_cast<std::size_t>(which.part));
  }
  const std::scoped_lock lock(derived_->mutex);
  if (!derived_->others.contains(which)) {
    if (which.part >= lower_order) {
      derived_->others.emplace(
          which, substitution_order(matrix, which.part == lower_order ? lower : upper));
    } else {
      derived_->others.emplace(
          which, which.part == rows ? rows_of_entries(matrix) : on_gpu::tiles_of(matrix));
    }
    wait_for_stream(matrix.device());
  }
  const Region& made = derived_->others.at(which);
  made.claim(Access::read_only);
  return made;
}

void SparseMatrix::claim() const {
  if (split_) {
    split_->own_rows->claim();
    split_->near_columns->claim();
  }
  by_rows_.claim(Access::read_only);
  const std::scoped_lock lock(derived_->mutex);
  if (derived_->by_cols) {
    derived_->by_cols->claim(Access::read_only);
  }
  for (const auto& [which, made] : derived_->others) {
    made.claim(Access::read_only);
  }
}

}  // namespace lazuli::detail
