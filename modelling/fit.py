"""Fits learners to participants' choices: the same as `subspace fit`."""

if __name__ == "__main__":
    from subspace.cli import launch

    launch("fit")
