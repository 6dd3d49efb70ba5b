find_package(OpenMP REQUIRED COMPONENTS C)

file(GLOB sources CONFIGURE_DEPENDS *.c host/*.c)
add_library(lks_kernels STATIC ${sources})
target_link_libraries(lks_kernels PUBLIC lks_core OpenMP::OpenMP_C)

# Compiles the same sources once more, with other flags.
function(add_kernel_variant name sources)
  add_library(lks_kernels_${name} OBJECT ${sources})
  target_compile_options(lks_kernels_${name} PRIVATE -fno-math-errno ${ARGN})
  target_sources(lks_kernels PRIVATE $<TARGET_OBJECTS:lks_kernels_${name}>)
endfunction()

add_kernel_variant(float reference/reference.c)
add_kernel_variant(double reference/reference.c -DLKS_DOUBLE)
