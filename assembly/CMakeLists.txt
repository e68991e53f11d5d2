# These files are programs in lazuli, whose statements do the work. So they need no optimising.
lazuli_add_part(assembly -O0)
lazuli_add_folder(assembly)
