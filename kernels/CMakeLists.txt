find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET GLOBAL openblas)

file(GLOB sources CONFIGURE_DEPENDS *.c host/*.c)
add_library(lks_kernels STATIC ${sources} cpu/cpu.c cpu/blas.c)
target_link_libraries(lks_kernels PUBLIC lks_core OpenMP::OpenMP_C PkgConfig::OPENBLAS ${CMAKE_DL_LIBS})

option(LOCKSTEP_CUDA "Build the GPU back end, if the CUDA toolkit is found" ON)
if(LOCKSTEP_CUDA)
  add_subdirectory(cuda)
endif()

# Compiles the same sources once more, with other flags.
function(add_kernel_variant name sources)
  add_library(lks_kernels_${name} OBJECT ${sources})
  target_compile_options(lks_kernels_${name} PRIVATE -fno-math-errno -fno-trapping-math ${ARGN})
  target_link_libraries(lks_kernels_${name} PRIVATE PkgConfig::OPENBLAS)
  target_sources(lks_kernels PRIVATE $<TARGET_OBJECTS:lks_kernels_${name}>)
endfunction()

add_kernel_variant(float reference/reference.c -O3)
add_kernel_variant(double reference/reference.c -DLKS_DOUBLE)

file(GLOB simd CONFIGURE_DEPENDS cpu/*.c)
list(FILTER simd EXCLUDE REGEX "/(cpu|blas)\\.c$")
# Processors look too few instructions ahead to overlap the long chains of these formulas by themselves.
set_source_files_properties(cpu/maps.c cpu/tapes.c PROPERTIES COMPILE_OPTIONS "$<$<C_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
add_kernel_variant(baseline "${simd}" -DLKS_SIMD=baseline -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernel_variant(avx2 "${simd}" -DLKS_SIMD=avx2 -ffp-contract=fast -mavx2 -mfma)
  add_kernel_variant(avx512 "${simd}" -DLKS_SIMD=avx512 -ffp-contract=fast -mavx512f -mavx512dq -mavx512vl -mfma)
endif()
