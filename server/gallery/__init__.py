"""Running unattended: opening hours, drift, health and saved state."""
