"""The arithmetic of the sampler's moves, compiled. `moves` says what each is for."""
