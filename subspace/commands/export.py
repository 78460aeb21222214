def command() -> None:
    """Export."""
