InternalUnitSystem:
  UnitMass_in_cgs: 1.0
  UnitLength_in_cgs: 1.0
  UnitVelocity_in_cgs: 1.0
  UnitCurrent_in_cgs: 1.0
  UnitTemp_in_cgs: 1.0

InitialConditions:
  file_name: ics.hdf5
  periodic: 1

Restarts:
  enable: 0

SPH:
  resolution_eta: 1.2348
  CFL_condition: 0.1

Gravity:
  eta: 0.025
  MAC: adaptive
  epsilon_fmm: 0.001
  theta_cr: 0.7
  comoving_DM_softening: 0.01
  comoving_baryon_softening: 0.01
  max_physical_DM_softening: 0.01
  max_physical_baryon_softening: 0.01
  mesh_side_length: 12

PhysicalConstants:
  G: 1.0

Cosmology:
  h: 8.931200676513943e+17
  Omega_cdm: 0.75
  Omega_b: 0.25
  Omega_lambda: 0
  a_begin: 0.25
  a_end: 0.28

TimeIntegration:
  dt_min: 1e-09
  dt_max: 0.06

Snapshots:
  basename: snap
  invoke_fof: 1
  invoke_ps: 1
  scale_factor_first: 0.25
  delta_time: 1.03

Statistics:
  scale_factor_first: 0.25
  delta_time: 1.03

FOF:
  basename: groups/fof
  min_group_size: 2
  linking_length_ratio: 0.7
  linking_types: [0, 1, 0, 0, 0, 0, 0]
  attaching_types: [1, 0, 0, 0, 0, 0, 0]

PowerSpectrum:
  grid_side_length: 8
  num_folds: 1
  requested_spectra: matter-matter
