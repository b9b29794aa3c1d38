"""Made-up sound, and the learning of the shipped network from it."""
