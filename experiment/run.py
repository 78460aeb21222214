"""Runs one participant's session: the same as `subspace run`."""

if __name__ == "__main__":
    from subspace.cli import launch

    launch("run")
