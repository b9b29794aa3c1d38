"""The third stage: from harmony to four lines of notes."""
