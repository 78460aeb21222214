"""Learners on observed data."""
