"""The asyncio server: clocks, OSC, MIDI, MQTT, the stage page, settings and saved state."""
