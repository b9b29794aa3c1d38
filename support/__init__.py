"""What every folder needs and is not music: errors, TOML, safe writing and worker processes."""
