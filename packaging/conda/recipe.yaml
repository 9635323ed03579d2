# The program and its library, with MPICH. See docs/install.md.
package:
  name: starling
  version: 0.1.0

source:
  path: ../..

build:
  script:
    - cmake -S . -B build-package -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release
    - cmake --build build-package --parallel ${CPU_COUNT}
    - cmake --install build-package

requirements:
  build:
    - cmake >=3.22
    - gcc_linux-64
    - gxx_linux-64
    - ninja
  host:
    - cli11
    - fftw * nompi*
    - fmt
    - hdf5 * mpi_mpich*
    - libhwloc
    - libhwy
    - metis
    - mpich

tests:
  - script:
      - starling --version | grep "Starling $PKG_VERSION"

about:
  license: GPL-3.0-or-later
  license_file: LICENSE
  summary: Smoothed particle hydrodynamics and self-gravity on clusters
