add_library(lks_io INTERFACE)
