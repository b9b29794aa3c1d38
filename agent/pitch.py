"""Moving pitches by octaves."""


def into_range(pitch: int, low: int, high: int) -> int:
    """The nearest octave of a pitch that is in range, or as near as a narrow range allows."""
    pitch += max(low - pitch + 11, 0) // 12 * 12
    return pitch - max(pitch - max(high, low + 11) + 11, 0) // 12 * 12
