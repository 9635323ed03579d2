"""WoMa's own values at the points in a file: woma_values.py POINTS.npz VALUES.npz.

This is a process of its own, because compiling WoMa takes far longer than running it with NUMBA_DISABLE_JIT.
"""

import sys
from functools import cache

import numpy as np
import woma

points = dict(np.load(sys.argv[1]))
names = {number: name for name, number in woma.Di_mat_id.items()}
woma.load_eos_tables([names[material] for material in set(points["material"].tolist())])


def from_table(density, value, material, wanted, given):
    """WoMa 1.5.0 reads these one density too low, so it is asked at the same place in the next interval."""
    axis = getattr(woma.eos.sesame, f"A1_log_rho_{names[material]}")
    shifted = np.exp(np.interp(np.log(density), axis[:-1], axis[1:]))
    return woma.Z_rho_Y(shifted, value, material, wanted, given)


@cache
def as_stored(material):
    """The file's densities, and its u, P, c and s by density and temperature."""
    path = getattr(woma.misc.glob_vars, f"Fp_{names[material]}")
    with open(path) as file:
        numbers = np.array(file.read().split("\n", 13)[13].split(), float)
    rows, columns = numbers[:2].astype(int)
    return numbers[2 : 2 + rows], numbers[2 + rows + columns :].reshape(columns, rows, 4).swapaxes(0, 1)


def is_regular(material, density, energy):
    """Inside the table, and away from the unphysical entries that WoMa and SWIFT mend in different ways."""
    densities, nodes = as_stored(material)
    row = np.searchsorted(densities, density) - 1
    if not 0 < row < len(densities) - 2:
        return False
    for k in (row, row + 1):
        column = np.searchsorted(nodes[k, :, 0], energy) - 1
        pair = nodes[k, column : column + 2]
        mended = getattr(woma.eos.sesame, f"A2_P_{names[material]}")[k, column : column + 2]
        if column < 0 or len(pair) < 2 or (pair[:, :3] <= 0).any() or not np.allclose(mended, pair[:, 1]):
            return False
        first = min(column, 2) if material == 306 else 0  # CMS19_He's entropy has a spike in its second column.
        cooler, hotter = nodes[k, first : column + 1].max(axis=0), nodes[k, column + 1 :].min(axis=0)
        if ((cooler > pair[0]) | (hotter < pair[1]))[[0, 3]].any():
            return False
    return True


def values_at(material, density, energy, entropy):
    found = dict.fromkeys(("pressure", "temperature", "sound_speed", "entropy", "energy"), np.nan)
    if material >= 300 and not is_regular(material, density, energy):
        return found
    found["pressure"] = woma.P_u_rho(energy, density, material)
    found["temperature"] = woma.T_u_rho(energy, density, material) if material else energy / woma.u_rho_T(1, 1, 0)
    if material >= 300:
        for name, letter in (("pressure", "P"), ("sound_speed", "c"), ("entropy", "s")):
            found[name] = from_table(density, energy, material, letter, "u")
        found["energy"] = from_table(density, entropy, material, "u", "s")
    return found


rows = list(map(values_at, *(points[name].tolist() for name in ("material", "density", "energy", "entropy"))))
np.savez(sys.argv[2], **{name: [row[name] for row in rows] for name in rows[0]})
