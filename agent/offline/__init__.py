"""The agent on a virtual clock, writing scores."""
