"""Runs the papers' simulations: the same as `subspace simulate`."""

if __name__ == "__main__":
    from subspace.cli import launch

    launch("simulate")
