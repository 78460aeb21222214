"""Observed data: any lab's trials of a task with two answers, with no study file."""
