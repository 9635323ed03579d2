"""What a simulation raises."""


class InputError(ValueError):
    """The parameters, the flags, the particles or an argument are wrong."""


class RunError(RuntimeError):
    """The simulation cannot go on."""
