starling_layer(simd USES starling_base hwy::hwy)

# Kernels keep vectors in structs, which the sizeless vectors of SVE and RVV rule out: those use NEON or
# scalar code. SSSE3 would only add compile time.
set(skipped SSSE3 SVE SVE2 SVE_256 SVE2_128 RVV ${STARLING_SKIP_SIMD})
list(JOIN skipped "|HWY_" skipped)
target_compile_definitions(starling_simd PUBLIC "HWY_DISABLED_TARGETS=(HWY_${skipped})")
target_compile_options(starling_simd PUBLIC -ffp-contract=fast)
