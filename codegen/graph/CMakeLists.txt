lazuli_add_folder(planner)
