"""Waking on time, and Ableton Link."""
