"""Hearing the notes of one singer or player in sound."""

from .tracker import Change, Sung, Tracker
from .transcription import Transcription, transcribe, transcribed

__all__ = ["Change", "Sung", "Tracker", "Transcription", "transcribe", "transcribed"]
