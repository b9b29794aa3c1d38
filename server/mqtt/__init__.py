"""MQTT, for rooms and sensors."""
