# This folder has only headers. Its device code is embedded with that of the skeletons.
