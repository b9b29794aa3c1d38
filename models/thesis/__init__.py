"""The thesis's networks of counted layers."""
