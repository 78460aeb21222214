"""A study's screens, sketched before anyone has run it."""
