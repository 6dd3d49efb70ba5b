add_library(lks_kernels INTERFACE)
