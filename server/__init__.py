"""The asyncio server: clocks, scheduling, OSC, MIDI, MQTT, the stage page, settings and saved state."""
