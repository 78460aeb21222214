"""Participants' folders: their format, and the only code that changes them."""
