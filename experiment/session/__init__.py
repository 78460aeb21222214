"""A participant's session, whatever the paradigm and whatever shows its screens."""
