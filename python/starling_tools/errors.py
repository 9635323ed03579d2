class UserError(Exception):
    """Wrong input. The message is one line that names the cause and the remedy."""
