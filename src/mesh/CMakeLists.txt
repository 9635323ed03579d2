starling_layer(mesh USES starling_base starling_comm starling_simd starling_space starling_tasks PRIVATE FFTW::FFTW)
