"""Power for the transfer tests."""
