# Sources that are made when the build is configured, so that clang-tidy finds them too.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)

# ONNX's messages, from the schema that its package installs.
find_file(ONNX_PROTO onnx.proto PATH_SUFFIXES onnx include/onnx REQUIRED)
find_program(PROTOC NAMES protoc-c protoc REQUIRED)
if(${ONNX_PROTO} IS_NEWER_THAN ${generated}/onnx.pb-c.c)
  file(MAKE_DIRECTORY ${generated})
  cmake_path(GET ONNX_PROTO PARENT_PATH schemas)
  execute_process(COMMAND ${PROTOC} --proto_path=${schemas} --c_out=${generated} ${ONNX_PROTO}
    COMMAND_ERROR_IS_FATAL ANY)
endif()

# The text that generated C starts with: code/kernels.in, with each of our headers in place of its #include.
set(own_include "#include \"([^\"]*)\"\n")
file(READ code/kernels.in text)
string(REGEX MATCHALL ${own_include} lines "${text}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS code/kernels.in)
foreach(line ${lines})
  string(REGEX REPLACE ${own_include} "${PROJECT_SOURCE_DIR}/\\1" header ${line})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} body)
  string(REGEX REPLACE ${own_include} "" body "${body}")
  string(REPLACE ${line} "${body}\n" text "${text}")
endforeach()
file(WRITE ${generated}/kernels.new "${text}")
file(COPY_FILE ${generated}/kernels.new ${generated}/kernels.txt ONLY_IF_DIFFERENT)
# Some compiler caches do not follow #embed, so the command changes with the text.
string(MD5 digest "${text}")
set_property(SOURCE code/source.c PROPERTY COMPILE_DEFINITIONS
  LKS_KERNEL_TEXT="${generated}/kernels.txt" LKS_KERNEL_DIGEST=${digest})

pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
target_sources(lks_io PRIVATE ${generated}/onnx.pb-c.c)
target_include_directories(lks_io SYSTEM PUBLIC ${generated})
target_link_libraries(lks_io PUBLIC PkgConfig::PROTOBUF_C)
target_compile_definitions(lks_io PRIVATE LKS_VERSION="${PROJECT_VERSION}")
