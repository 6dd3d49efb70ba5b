# The GPU back end is a module, so that the program starts where NVIDIA's libraries are absent.
find_package(CUDAToolkit 12.3 QUIET)
if(NOT CUDAToolkit_FOUND)
  message(STATUS "No CUDA toolkit 12.3 or newer: building without the GPU back end")
  return()
endif()
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Later GPUs compile the sm_90 PTX when the module is first loaded.
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "GPU architectures")
endif()
# Toolkits trail GCC: 13.0 takes none newer than 15. The kernels' host code is small, so any that it takes will do.
if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
  function(nvcc_accepts result compiler)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} -ccbin ${compiler} -E -x cu /dev/null
      RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
    if(refused)
      set(${result} FALSE PARENT_SCOPE)
    endif()
  endfunction()
  find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++ g++-15 g++-14 g++-13 g++-12 VALIDATOR nvcc_accepts)
  if(NOT CMAKE_CUDA_HOST_COMPILER)
    message(WARNING "nvcc takes none of this machine's C++ compilers: building without the GPU back end. "
      "Install an older g++ beside them, or name one in CUDAHOSTCXX.")
    return()
  endif()
endif()
enable_language(CUDA)

# Makes the target lks_NAME if the library is there.
function(find_nvidia_library name)
  string(TOUPPER ${name} upper)
  find_path(${upper}_INCLUDE_DIR ${name}.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV ${upper}_ROOT PATH_SUFFIXES include)
  find_library(${upper}_LIBRARY ${name} HINTS ${CUDAToolkit_LIBRARY_DIR} ENV ${upper}_ROOT PATH_SUFFIXES lib lib64)
  if(${upper}_INCLUDE_DIR AND ${upper}_LIBRARY AND LOCKSTEP_${upper})
    add_library(lks_${name} INTERFACE)
    target_include_directories(lks_${name} SYSTEM INTERFACE ${${upper}_INCLUDE_DIR})
    target_link_libraries(lks_${name} INTERFACE ${${upper}_LIBRARY})
  else()
    message(STATUS "Building the GPU back end without ${name}")
  endif()
endfunction()
option(LOCKSTEP_CUDNN "Use cuDNN, if it is found" ON)
option(LOCKSTEP_NCCL "Use NCCL, if it is found" ON)
find_nvidia_library(cudnn)
find_nvidia_library(nccl)

# The host side. The tests link the same objects to doubles of NVIDIA's libraries.
file(GLOB sources CONFIGURE_DEPENDS *.c schedule/*.c)
list(FILTER sources EXCLUDE REGEX "dnn\\.c$")
add_library(lks_cuda_host OBJECT ${sources} $<IF:$<TARGET_EXISTS:lks_cudnn>,dnn.c,no_dnn.c>
  ${PROJECT_SOURCE_DIR}/core/status.c ${PROJECT_SOURCE_DIR}/core/kinds.c)
target_include_directories(lks_cuda_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS}
  $<$<TARGET_EXISTS:lks_cudnn>:${CUDNN_INCLUDE_DIR}> $<$<TARGET_EXISTS:lks_nccl>:${NCCL_INCLUDE_DIR}>)
target_compile_definitions(lks_cuda_host PRIVATE CUDNN_WARN_DEPRECATED $<$<TARGET_EXISTS:lks_nccl>:LKS_WITH_NCCL>)
set_target_properties(lks_cuda_host PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

file(GLOB kernels CONFIGURE_DEPENDS device/*.cu)
add_library(lockstep-cuda MODULE ${kernels})
target_link_libraries(lockstep-cuda PRIVATE lks_cuda_host CUDA::cudart CUDA::cublasLt m
  $<TARGET_NAME_IF_EXISTS:lks_cudnn> $<TARGET_NAME_IF_EXISTS:lks_nccl>)
target_compile_options(lockstep-cuda PRIVATE -ftz=true -prec-div=false -prec-sqrt=false)
target_link_options(lockstep-cuda PRIVATE LINKER:--no-undefined)
set_target_properties(lockstep-cuda PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None CUDA_VISIBILITY_PRESET hidden LINKER_LANGUAGE C
  EXCLUDE_FROM_ALL ${LOCKSTEP_SANITIZE}) # Sanitizers see the kernels through the tests' doubles.
