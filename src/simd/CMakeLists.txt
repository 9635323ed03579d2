starling_layer(simd SOURCES targets.cpp USES starling_base hwy::hwy)

# Kernels keep vectors in structs, which the sizeless vectors of SVE and RVV rule out: those use NEON or
# scalar code. SSSE3 would only add compile time.
target_compile_definitions(starling_simd
  PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
target_compile_options(starling_simd PUBLIC -ffp-contract=fast)
