# What `cmake --install` gives. All paths between the parts are relative, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(launch ${PROJECT_SOURCE_DIR}/launch)
set(made ${PROJECT_BINARY_DIR}/package)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
# A search path that installing had to rewrite would be padded with empty entries, which mean the current folder.
set_target_properties(lockstep PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}" BUILD_WITH_INSTALL_RPATH ON)
# Libraries that came from a cluster's modules are then found without loading those again.
set_target_properties(lockstep_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS lockstep)
install(TARGETS lockstep_library EXPORT lockstep INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/core/lockstep.h ${PROJECT_SOURCE_DIR}/core/lockstep_status.h TYPE INCLUDE)
if(TARGET lockstep-cuda AND NOT LOCKSTEP_SANITIZE)
  set_target_properties(lockstep-cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS lockstep-cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/lockstep COMPONENT cuda)
endif()

install(PROGRAMS ${launch}/lockstep-local ${launch}/lockstep-slurm TYPE BIN)
install(PROGRAMS ${launch}/from_root.py DESTINATION ${CMAKE_INSTALL_DATADIR}/lockstep)
install(DIRECTORY ${launch}/slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/lockstep)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

write_basic_package_version_file(${made}/lockstep-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT lockstep NAMESPACE lockstep:: FILE lockstep-targets.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lockstep)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/lockstep-config.cmake ${made}/lockstep-config-version.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lockstep)

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/lockstep.pc.in ${made}/lockstep.pc @ONLY)
install(FILES ${made}/lockstep.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The program writes these from its tables of flags. A build inside a job step must not look like one of its ranks.
set(alone ${CMAKE_COMMAND} -E env OMPI_COMM_WORLD_SIZE=1 ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:lockstep>)
add_custom_command(OUTPUT ${made}/lockstep.1 ${made}/lockstep.bash DEPENDS lockstep lockstep_library
  COMMAND ${alone} --man-page > ${made}/lockstep.1
  COMMAND ${alone} --bash-completion > ${made}/lockstep.bash)
add_custom_target(lockstep_pages ALL DEPENDS ${made}/lockstep.1 ${made}/lockstep.bash)
install(FILES ${made}/lockstep.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/lockstep.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME lockstep)

include(${CMAKE_CURRENT_LIST_DIR}/deb.cmake)
