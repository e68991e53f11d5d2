# The back ends call these at each run.
target_sources(lazuli_runtime PRIVATE array_ref.cpp blas_arguments.cpp sparse_rows.cpp stage.cpp)
lazuli_add_folder(planner EXCEPT "array_ref|blas_arguments|sparse_rows|stage")
