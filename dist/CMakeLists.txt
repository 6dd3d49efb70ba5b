add_library(lks_dist INTERFACE)
