lazuli_add_part(lazy -O2)
lazuli_add_folder(lazy)
set_target_properties(lazuli_lazy PROPERTIES CXX_VISIBILITY_PRESET default)
