# The back ends call these at each run.
target_sources(lazuli_runtime PRIVATE accessor.cpp array_ref.cpp blas_arguments.cpp)
lazuli_add_folder(planner EXCEPT "accessor|array_ref|blas_arguments")
