file(GLOB sources CONFIGURE_DEPENDS *.cpp host/*.cpp report/*.cpp)
add_executable(lazuli_bench ${sources})
target_include_directories(lazuli_bench PRIVATE .)
target_link_libraries(lazuli_bench PRIVATE lazuli::lazuli lazuli::lapacke Eigen3::Eigen
                                           OpenMP::OpenMP_CXX)
lazuli_enable_warnings(lazuli_bench)
lazuli_use_cuda_runtime(lazuli_bench)
if(LAZULI_HAS_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS gpu/*.cpp)
  target_sources(lazuli_bench PRIVATE ${sources})
  target_link_libraries(lazuli_bench PRIVATE CUDA::cublas CUDA::cufft CUDA::cusolver CUDA::cusparse)
endif()

get_target_property(eigen_include Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
set(command "'${CMAKE_CXX_COMPILER}' -std=c++20 '-I${eigen_include}'")
string(APPEND command " '-I${PROJECT_SOURCE_DIR}/include' '-I${PROJECT_BINARY_DIR}/include'")
set_source_files_properties(host/compile_rows.cpp PROPERTIES
                            COMPILE_DEFINITIONS "LAZULI_COMPILE_COMMAND=\"${command}\"")
set_source_files_properties(report/host.cpp PROPERTIES COMPILE_DEFINITIONS
                            "LAZULI_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")
