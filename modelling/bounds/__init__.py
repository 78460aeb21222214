"""Decision bounds: the rule that a person uses to part the stimuli, whatever taught it."""
