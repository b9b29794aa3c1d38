"""The last stage: dynamics, ranges and reports."""
