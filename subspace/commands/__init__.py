"""One module a command: its flags, and what it prints. Work is imported only when it is called."""
