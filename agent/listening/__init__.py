"""The first stage: the players' notes, their pulse and their place in the bar."""
