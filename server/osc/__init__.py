"""Open Sound Control, in and out."""
