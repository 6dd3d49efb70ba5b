# `cpack` makes lockstep_VERSION_ARCH.deb and, if the GPU back end is built, lockstep-cuda_VERSION_ARCH.deb.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The lockstep authors" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME lockstep)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The program, the C library and its header, and scripts for SLURM.")
set(CPACK_DEBIAN_MAIN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# What no symbol shows: mpirun, and the build of OpenBLAS that may be called from several threads.
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "mpi-default-bin | openmpi-bin, libopenblas0-openmp")
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS "hdf5-filter-plugin, hdf5-filter-plugin-blosc-serial")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "bash-completion, lockstep-cuda")

# NVIDIA's libraries come under many package names, or under none.
set(CPACK_DEBIAN_CUDA_PACKAGE_NAME lockstep-cuda)
set(CPACK_DEBIAN_CUDA_DESCRIPTION "The GPU back end. It needs the NVIDIA libraries that it was built with.")
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "lockstep (= ${PROJECT_VERSION})")
include(CPack)
