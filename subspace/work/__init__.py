"""What the commands do, as functions that print nothing. The public API is made of these."""
