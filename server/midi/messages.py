"""The numbers that the MIDI standard gives to messages and controllers."""

# Status bytes, with the channel in the low four bits.
NOTE_OFF = 0x80
NOTE_ON = 0x90
CONTROL = 0xB0
PROGRAM_CHANGE = 0xC0
PITCH_BEND = 0xE0

# Controllers.
SUSTAIN = 64
SOUND_OFF = 120
RESET = 121
NOTES_OFF = 123

BEND_CENTRE = 8192


def split_status(status: int) -> tuple[int, int]:
    """A status byte's kind of message, and its channel from 0."""
    return status & 0xF0, status & 0x0F


def fourteen_bits(low: int, high: int) -> int:
    """The number that two data bytes carry."""
    return low | high << 7
