pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(lks_launch STATIC ${sources})
target_link_libraries(lks_launch PUBLIC lks_io lks_dist lks_kernels lks_core PkgConfig::OPENBLAS)
target_compile_definitions(lks_launch PRIVATE LKS_VERSION="${PROJECT_VERSION}")

add_executable(lockstep main.c)
target_link_libraries(lockstep PRIVATE lks_launch)
set_target_properties(lockstep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Its scans of all weights lie between two epochs, and -O2 does not vectorise them.
set_source_files_properties(trainer/validation.c PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<BOOL:${LOCKSTEP_SANITIZE}>>:-O3>")
# Every training value passes through these loops, which -O2 does not vectorise.
set_source_files_properties(fit.c PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<BOOL:${LOCKSTEP_SANITIZE}>>:-O3>")

foreach(script lockstep-local lockstep-slurm)
  configure_file(${script} ${PROJECT_BINARY_DIR}/${script} COPYONLY)
endforeach()
install(TARGETS lockstep)
install(PROGRAMS lockstep-local lockstep-slurm TYPE BIN)
