#pragma once

namespace support {

// CTest reports a test that exits with this as skipped.
inline constexpr int exit_skipped = 77;

}  // namespace support
