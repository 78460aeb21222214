"""Makes the report: the same as `subspace report`."""

if __name__ == "__main__":
    from subspace.cli import launch

    launch("report")
