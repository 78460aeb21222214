"""Trial data, read from our folders or from a lab's own files."""
