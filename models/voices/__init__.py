"""The learnt voice layers, which write four parts a sixteenth at a time."""
