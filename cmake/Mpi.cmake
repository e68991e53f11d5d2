# Defines lazuli::mpi if there is an MPI. Only <lazuli/mpi.hpp> calls it, so the library itself is
# the same with any MPI or none.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND AND NOT TARGET lazuli::mpi)
  add_library(lazuli::mpi INTERFACE IMPORTED GLOBAL)
  target_include_directories(lazuli::mpi SYSTEM INTERFACE ${MPI_CXX_INCLUDE_DIRS})
  target_compile_definitions(lazuli::mpi INTERFACE ${MPI_CXX_COMPILE_DEFINITIONS})
  target_link_libraries(lazuli::mpi INTERFACE lazuli::lazuli ${MPI_CXX_LIBRARIES})
endif()
