lazuli_add_part(io -O3)
lazuli_add_folder(io)
