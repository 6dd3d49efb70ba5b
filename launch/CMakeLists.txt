pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/launch/(api|program)/[^/]*$")
add_library(lks_launch STATIC ${sources})
target_link_libraries(lks_launch PUBLIC lks_io lks_dist lks_kernels lks_core PkgConfig::OPENBLAS)

# The library exports the functions that the header declares, and nothing else.
set(header ${PROJECT_SOURCE_DIR}/core/lockstep.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} declarations)
string(REGEX MATCHALL "lks_[a-z_]+\\(" exports "${declarations}")
string(REPLACE "(" "" exports "${exports}")
set(export_map ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${export_map} CONTENT "{ global: @exports@; local: *; };\n" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS api/*.c)
add_library(lockstep_library SHARED ${sources})
# Whole, so that two functions of one name fail the link instead of one hiding the other.
target_link_libraries(lockstep_library PRIVATE lks_launch)
set_target_properties(lockstep_library PROPERTIES
  LINK_LIBRARY_OVERRIDE WHOLE_ARCHIVE,lks_launch,lks_io,lks_dist,lks_kernels,lks_core)
target_compile_definitions(lockstep_library PRIVATE LKS_VERSION="${PROJECT_VERSION}")
target_link_options(lockstep_library PRIVATE LINKER:--version-script=${export_map} LINKER:--as-needed)
set_target_properties(lockstep_library PROPERTIES OUTPUT_NAME lockstep EXPORT_NAME lockstep SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${export_map})

file(GLOB sources CONFIGURE_DEPENDS program/*.c)
add_executable(lockstep ${sources})
target_link_libraries(lockstep PRIVATE lockstep_library m)
set_target_properties(lockstep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Its scans of all weights lie between two epochs, and -O2 does not vectorise them.
set_source_files_properties(trainer/validation.c PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<BOOL:${LOCKSTEP_SANITIZE}>>:-O3>")
# Every training value passes through these loops, which -O2 does not vectorise.
set_source_files_properties(fit/fit.c fit/pass.c PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<BOOL:${LOCKSTEP_SANITIZE}>>:-O3>")

foreach(script lockstep-local lockstep-slurm)
  configure_file(${script} ${PROJECT_BINARY_DIR}/${script} COPYONLY)
endforeach()
