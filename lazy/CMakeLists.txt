lazuli_add_folder(runtime)
