"""Hierarchical Bayes: everyone's parameters and the group's, sampled together."""
