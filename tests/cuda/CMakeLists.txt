if(NOT TARGET lks_cuda_host)
  return()
endif()
enable_language(CXX)
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
find_package(MPI REQUIRED COMPONENTS C)

# The back end's own sources, on doubles of NVIDIA's libraries.
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/cuda/device/*.cu)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX
  COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/doubles/kernel_language.h;-Wno-unknown-pragmas")
set_source_files_properties(doubles/threads.cpp PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fcf-protection=none")
add_library(cuda_doubles MODULE ${kernels} doubles/threads.cpp doubles/runtime.cpp doubles/cublaslt.cpp
  $<$<TARGET_EXISTS:lks_cudnn>:doubles/cudnn.cpp> $<$<TARGET_EXISTS:lks_nccl>:doubles/nccl.cpp>)
target_link_libraries(cuda_doubles PRIVATE lks_cuda_host PkgConfig::OPENBLAS MPI::MPI_C)
target_compile_definitions(cuda_doubles PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set_target_properties(cuda_doubles PROPERTIES CXX_STANDARD 23 CXX_SCAN_FOR_MODULES OFF CXX_VISIBILITY_PRESET hidden)

# These run on the doubles here, and on a real GPU from bench/gpu.sh.
foreach(name engine command)
  add_executable(cuda_${name} test_${name}.c)
  target_link_libraries(cuda_${name} PRIVATE lks_test_support)
  target_compile_definitions(cuda_${name} PRIVATE $<$<TARGET_EXISTS:lks_nccl>:LKS_WITH_NCCL>)
  add_dependencies(cuda_${name} cuda_doubles lockstep)
  add_test(NAME cuda_${name} COMMAND cuda_${name})
  set_tests_properties(cuda_${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "LOCKSTEP_CUDA_MODULE=$<TARGET_FILE:cuda_doubles>;LKS_DOUBLE_GPUS=1")
endforeach()

if(TARGET lks_cudnn AND NOT LOCKSTEP_SANITIZE)
  find_package(CUDAToolkit REQUIRED)
  add_executable(cuda_plans test_plans.c ${PROJECT_SOURCE_DIR}/kernels/cuda/dnn.c ${PROJECT_SOURCE_DIR}/kernels/cuda/device.c)
  target_link_libraries(cuda_plans PRIVATE lks_test_support lks_cudnn CUDA::cudart)
  add_test(NAME cuda_plans COMMAND cuda_plans)
endif()
