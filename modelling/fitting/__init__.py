"""Fitting learners to participants' choices."""
