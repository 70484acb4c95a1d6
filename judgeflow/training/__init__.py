"""All that learns: the detector's recipes, and the generator's adapter."""
