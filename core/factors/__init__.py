"""The factor stack, and the sources that derive factors block by block."""
