"""Playing a song that is known beforehand, with a player whose place in it is followed."""
