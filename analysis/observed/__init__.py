"""The report and the power analysis of observed data."""
