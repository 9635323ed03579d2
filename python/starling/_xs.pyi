import numpy as np
from numpy.typing import NDArray

class Tables:
    def __init__(
        self,
        nuclides: list[tuple[NDArray[np.float64], NDArray[np.float64]]],
        materials: list[list[tuple[int, float]]],
        team: list[int],
        /,
    ) -> None: ...
    def look_up(
        self, energies: NDArray[np.float64], materials: NDArray[np.int64], results: NDArray[np.float64], /
    ) -> None: ...
