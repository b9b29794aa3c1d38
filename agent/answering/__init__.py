"""The `answer` mode: a player's call, variations of it, and the playing of the one that is chosen."""
