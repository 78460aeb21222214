"""The sections that any paradigm's pages can have."""
