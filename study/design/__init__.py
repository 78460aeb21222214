"""What every study file has, and how one is loaded and checked."""
