"""The sections of a parameter file for EAGLE's model of galaxy formation (Schaye et al. 2015)."""

from starling_tools.common.parameters import Parameters, Section

COOLING_FOLDER, YIELD_FOLDER = "coolingtables", "yieldtables"
SOLAR_METALLICITY = 0.0129
SOLAR = {  # Mass fractions. Particles carry all but sulphur and calcium.
    "Hydrogen": 0.7065,
    "Helium": 0.2806,
    "Carbon": 2.07e-3,
    "Nitrogen": 8.36e-4,
    "Oxygen": 5.49e-3,
    "Neon": 1.41e-3,
    "Magnesium": 5.91e-4,
    "Silicon": 6.83e-4,
    "Sulphur": 4.09e-4,
    "Calcium": 6.44e-5,
    "Iron": 1.1e-3,
}
TRACKED = [name for name in SOLAR if name not in ("Sulphur", "Calcium")]


def chemistry(solar: bool = True) -> Parameters:
    """Gas like the Sun, or as the Big Bang left it."""
    fractions = SOLAR if solar else {"Hydrogen": 0.752, "Helium": 0.248}
    elements: Section = {f"init_abundance_{name}": fractions.get(name, 0) for name in TRACKED}
    return {"EAGLEChemistry": {"init_abundance_metal": SOLAR_METALLICITY * solar, **elements}}


def cooling() -> Parameters:
    return {
        "EAGLECooling": {
            "dir_name": f"./{COOLING_FOLDER}/",
            "H_reion_z": 7.5,
            "H_reion_eV_p_H": 2,
            "He_reion_z_centre": 3.5,
            "He_reion_z_sigma": 0.5,
            "He_reion_eV_p_H": 2,
        }
    }


def star_formation() -> Parameters:
    """With the entropy floor that it rests on."""
    floor: Section = {}
    for branch, density, gamma in ("Jeans", 0.1, 1.3333333), ("Cool", 1e-5, 1):
        floor |= {f"{branch}_density_threshold_H_p_cm3": density, f"{branch}_over_density_threshold": 10}
        floor |= {f"{branch}_temperature_norm_K": 8000, f"{branch}_gamma_effective": gamma}
    return {
        "EAGLEEntropyFloor": floor,
        "EAGLEStarFormation": {
            "SF_threshold": "Zdep",
            "SF_model": "PressureLaw",
            "KS_normalisation": 1.515e-4,
            "KS_exponent": 1.4,
            "min_over_density": 100,
            "KS_high_density_threshold_H_p_cm3": 1e3,
            "KS_high_density_exponent": 2,
            "EOS_entropy_margin_dex": 0.5,
            "threshold_norm_H_p_cm3": 0.1,
            "threshold_Z0": 0.002,
            "threshold_slope": -0.64,
            "threshold_max_density_H_p_cm3": 10,
        },
    }


def feedback() -> Parameters:
    """All the energy of the supernovae is used, whatever the gas."""
    return {
        "Stars": {
            "resolution_eta": 1.1642,
            "h_tolerance": 7e-3,
            "timestep_age_threshold_Myr": 40,
            "timestep_age_threshold_unlimited_Myr": 100,
            "max_timestep_young_Myr": 1,
            "max_timestep_old_Myr": 10,
        },
        "EAGLEFeedback": {
            "filename": f"./{YIELD_FOLDER}/",
            "use_SNII_feedback": 1,
            "use_SNIa_feedback": 1,
            "use_AGB_enrichment": 1,
            "use_SNII_enrichment": 1,
            "use_SNIa_enrichment": 1,
            "IMF_min_mass_Msun": 0.1,
            "IMF_max_mass_Msun": 100,
            "SNII_min_mass_Msun": 8,
            "SNII_max_mass_Msun": 100,
            "SNII_feedback_model": "MinimumDistance",
            "SNII_sampled_delay": 1,
            "SNII_delta_T_K": 3.16228e7,
            "SNII_energy_erg": 1e51,
            "SNII_energy_fraction_function": "EAGLE",
            "SNII_energy_fraction_min": 1,
            "SNII_energy_fraction_max": 1,
            "SNII_energy_fraction_Z_0": 1.2663729e-3,
            "SNII_energy_fraction_n_0_H_p_cm3": 1.4588,
            "SNII_energy_fraction_n_Z": 0.8686,
            "SNII_energy_fraction_n_n": 0.8686,
            "SNII_energy_fraction_use_birth_density": 1,
            "SNII_energy_fraction_use_birth_metallicity": 1,
            "SNIa_DTD": "Exponential",
            "SNIa_DTD_delay_Gyr": 0.04,
            "SNIa_DTD_exp_timescale_Gyr": 2,
            "SNIa_DTD_exp_norm_p_Msun": 0.002,
            "SNIa_energy_erg": 1e51,
            "AGB_ejecta_velocity_km_p_s": 10,
            "stellar_evolution_age_cut_Gyr": 0.1,
            "stellar_evolution_sampling_rate": 10,
        },
    }
