"""Phillips's learners for the Klein 4-group task, and the measurement of their transfer."""
