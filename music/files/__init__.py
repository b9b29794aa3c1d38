"""Reading and writing MIDI, MusicXML, ABC and kern."""
