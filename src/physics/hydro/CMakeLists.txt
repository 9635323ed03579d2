starling_layer(hydro USES starling_eos starling_space starling_time)

# The force loop needs more registers than there are, and spills fewer if GCC orders it with that in mind.
target_compile_options(starling_hydro PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
