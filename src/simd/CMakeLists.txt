starling_layer(simd USES starling_base hwy::hwy)

get_target_property(hwy_include_folder hwy::hwy INTERFACE_INCLUDE_DIRECTORIES)

# Kernels keep vectors in structs, which the sizeless vectors of SVE and RVV rule out: those use NEON or
# scalar code. SSSE3 would only add compile time.
set(skipped SSSE3 SVE SVE2 SVE_256 SVE2_128 RVV ${STARLING_SKIP_SIMD})

# Later releases of Highway add variants of AVX-512 and NEON, with instructions that no kernel uses. They would
# also outlast AVX3 in STARLING_SKIP_SIMD.
file(STRINGS ${hwy_include_folder}/hwy/detect_targets.h variants REGEX "^#define HWY_(AVX3_|AVX10_|NEON_BF16)")
list(TRANSFORM variants REPLACE "^#define HWY_([A-Z0-9_]+).*" "\\1")
list(APPEND skipped ${variants})
list(JOIN skipped "|HWY_" skipped)
target_compile_definitions(starling_simd PUBLIC "HWY_DISABLED_TARGETS=(HWY_${skipped})")
target_compile_options(starling_simd PUBLIC -ffp-contract=fast)

# Early Highway's NEON needs the AES instructions, and GCC then cannot put its vectors in a std::array.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND hwy_VERSION VERSION_LESS 1.0.5)
  target_compile_options(starling_simd PUBLIC -march=armv8-a+crypto)
endif()
