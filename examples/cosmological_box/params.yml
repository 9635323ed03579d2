# Gas and dark matter in a periodic box of 32 Mpc, from redshift 49 to 0. Each snapshot comes with a catalogue
# of groups and with power spectra.
#
#   examples/run cosmological_box

InternalUnitSystem:
  UnitMass_in_cgs: 1.98841e43  # 10^10 solar masses
  UnitLength_in_cgs: 3.08567758e24  # Mpc
  UnitVelocity_in_cgs: 1e5  # km/s
  UnitCurrent_in_cgs: 1
  UnitTemp_in_cgs: 1

Cosmology:
  h: 0.7
  Omega_cdm: 0.25
  Omega_b: 0.05
  Omega_lambda: 0.7
  a_begin: 0.02
  a_end: 1

InitialConditions:
  file_name: ics.hdf5
  periodic: 1
  generate_gas_in_ics: 1

TimeIntegration:  # In ln a.
  dt_min: 1.0e-9
  dt_max: 0.02

Snapshots:
  basename: box
  scale_factor_first: 0.125
  delta_time: 2  # A ratio of scale factors.
  invoke_fof: 1
  invoke_ps: 1

Statistics:
  scale_factor_first: 0.025
  delta_time: 1.2

Restarts:
  enable: 0

SPH:
  resolution_eta: 1.2348
  CFL_condition: 0.1
  h_min_ratio: 0.1
  initial_temperature: 100
  minimal_temperature: 10

Gravity:
  eta: 0.025
  MAC: adaptive
  epsilon_fmm: 0.001
  theta_cr: 0.7
  mesh_side_length: 32
  comoving_DM_softening: 0.08  # A 25th of the mean separation.
  comoving_baryon_softening: 0.08
  max_physical_DM_softening: 0.04
  max_physical_baryon_softening: 0.04

FOF:
  basename: groups
  min_group_size: 20
  linking_length_ratio: 0.2
  linking_types: [0, 1, 0, 0, 0, 0, 0]
  attaching_types: [1, 0, 0, 0, 0, 0, 0]

PowerSpectrum:
  grid_side_length: 32
  num_folds: 1
  requested_spectra: ["matter-matter", "gas-gas"]
