add_executable(lazuli_bench band_rows.cpp block_rows.cpp compile_rows.cpp cpu_rows.cpp file_rows.cpp
                            host.cpp lapack_rows.cpp linnea_rows.cpp main.cpp manual.cpp
                            planning_rows.cpp report.cpp)
target_link_libraries(lazuli_bench PRIVATE lazuli::lazuli lazuli::lapacke Eigen3::Eigen
                                           OpenMP::OpenMP_CXX)
lazuli_enable_warnings(lazuli_bench)
lazuli_use_cuda_runtime(lazuli_bench)
if(LAZULI_HAS_CUDA)
  target_sources(lazuli_bench PRIVATE array_rows.cpp elementwise_rows.cpp gpu_bench.cpp gpu_rows.cpp
                                      gradient_rows.cpp iterative_rows.cpp loop_rows.cpp
                                      matmul_rows.cpp member_rows.cpp pair_rows.cpp product_rows.cpp
                                      race_programs.cpp race_rows.cpp
                                      reduction_rows.cpp rewrite_rows.cpp shape_rows.cpp
                                      singular_rows.cpp solver_rows.cpp sparse_rows.cpp
                                      structure_rows.cpp transform_rows.cpp)
  target_link_libraries(lazuli_bench PRIVATE CUDA::cublas CUDA::cufft CUDA::cusolver CUDA::cusparse)
endif()

get_target_property(eigen_include Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
set(command "'${CMAKE_CXX_COMPILER}' -std=c++20 '-I${eigen_include}'")
string(APPEND command " '-I${PROJECT_SOURCE_DIR}/include' '-I${PROJECT_BINARY_DIR}/include'")
set_source_files_properties(compile_rows.cpp PROPERTIES
                            COMPILE_DEFINITIONS "LAZULI_COMPILE_COMMAND=\"${command}\"")
set_source_files_properties(host.cpp PROPERTIES COMPILE_DEFINITIONS
                            "LAZULI_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")
