find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
find_package(LibXml2 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(IO_LIBRARIES REQUIRED IMPORTED_TARGET libcjson libdeflate)
# Only some systems give it a pkg-config file.
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(lks_io STATIC ${sources})
target_link_libraries(lks_io PUBLIC
  lks_core HDF5::HDF5 LibXml2::LibXml2 ZLIB::ZLIB Threads::Threads OpenMP::OpenMP_C PkgConfig::IO_LIBRARIES
  ${CSV_LIBRARY} ${LZF_LIBRARY})
target_include_directories(lks_io SYSTEM PUBLIC ${LZF_INCLUDE_DIR})

# Every value that is read passes through these loops, which -O2 does not vectorise.
set_source_files_properties(data/number.c data/chunks.c data/labels.c data/profile.c data/survey.c PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<BOOL:${LOCKSTEP_SANITIZE}>>:-O3>")

include(generate.cmake)
