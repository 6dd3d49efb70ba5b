find_package(MPI REQUIRED COMPONENTS C)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(lks_dist STATIC ${sources})
target_link_libraries(lks_dist PUBLIC lks_core PRIVATE MPI::MPI_C)
target_compile_options(lks_dist PRIVATE $<$<NOT:$<BOOL:${LOCKSTEP_SANITIZE}>>:-O3>)
if(LOCKSTEP_SANITIZE)
  target_sources(lks_dist INTERFACE
    $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${PROJECT_SOURCE_DIR}/launch/program/leaks.c>)
endif()
