# Eigen's loops are vectorised by hand, and -O3 would take much longer over them.
set(dense bands batch batch_factors batch_solve gemm mapped solver sparse triangles vector_products)
lazuli_add_part(dense -O2)
list(JOIN dense | pattern)
list(TRANSFORM dense APPEND .cpp)
target_sources(lazuli_dense PRIVATE ${dense})

lazuli_add_part(interpreter -O3)
lazuli_add_folder(interpreter EXCEPT ${pattern})
# The check for overflow of Index elements looks at what they have wrapped to.
target_compile_options(lazuli_interpreter PRIVATE -fwrapv)
# Their loops run from the first-level cache, where a branch for each vector halves the speed.
set_source_files_properties(block_access.cpp operations.cpp reducers.cpp PROPERTIES
                            COMPILE_OPTIONS -funroll-loops)

# It brings Eigen's names into scope.
set_source_files_properties(eigen_operations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
