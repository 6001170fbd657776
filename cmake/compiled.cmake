# heap::compiled: the CPU's solvers, built once. In another project it is built only if something links it.
option(HEAP_NATIVE "Tune heap::compiled and the project's programs for this processor" ON)

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.cpp)
add_library(heap_compiled STATIC ${sources})
add_library(heap::compiled ALIAS heap_compiled)
set_target_properties(heap_compiled PROPERTIES OUTPUT_NAME heap EXPORT_NAME compiled POSITION_INDEPENDENT_CODE ON)
# As one unit, the solvers share their kernels and compile in half the time.
set_target_properties(heap_compiled PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(heap_compiled PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
target_link_libraries(heap_compiled PUBLIC heap)
target_compile_definitions(heap_compiled PUBLIC HEAP_COMPILED)

# It is optimised in every build type, as nobody steps through it and everybody waits for it.
target_compile_options(heap_compiled PRIVATE -fno-math-errno -ffp-contract=fast -fno-semantic-interposition
                                             $<IF:$<BOOL:${HEAP_SANITIZE}>,-Og,-O2>)
if(HEAP_OPENMP AND TARGET OpenMP::OpenMP_CXX)
  target_link_libraries(heap_compiled INTERFACE $<INSTALL_INTERFACE:OpenMP::OpenMP_CXX>)
endif()
if(HEAP_NATIVE)
  # Tuned for some processors, g++ would fuse fewer multiply-adds, and round otherwise than in the Python package.
  target_compile_options(heap_compiled PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=avoid-fma-max-bits=0>)
  # Its users must have its SIMD width.
  target_compile_options(heap_compiled PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-march=native>
                                              $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=-march=native>)
endif()
