"""Patches for Max, SuperCollider and Pure Data."""
