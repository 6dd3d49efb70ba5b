find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(lks_core STATIC ${sources})
target_include_directories(lks_core SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(lks_core PUBLIC m)

# Every input value passes through these loops, which -O2 does not vectorise.
set_source_files_properties(transform/transform.c transform/cdf.c transform/inverse.c autoencoder.c PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math;-ffp-contract=off;-fopenmp-simd;$<$<NOT:$<BOOL:${LOCKSTEP_SANITIZE}>>:-O3>")
