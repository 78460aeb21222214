"""The parts of docs/generate.py. Each page is a function that yields its blocks of Markdown."""
