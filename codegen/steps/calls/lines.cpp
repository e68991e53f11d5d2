#include <lazuli/codegen/steps/calls/lines.hpp>

namespace lazuli::detail {

Accesses Scan::accesses() const {
  Accesses all;
  all.add(terms);
  all.add(finish);
  return all;
}

Index Scan::flops() const {
  return shape.size() * (terms.flops() + (is_complex(term_type()) ? 2 : 1) + finish.flops());
}

Accesses Select::accesses() const {
  Accesses all{{found, positions}, {}};
  all.add(keys);
  return all;
}

}  // namespace lazuli::detail
