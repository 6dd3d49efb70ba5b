add_library(lks_launch INTERFACE)
