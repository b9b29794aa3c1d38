"""Songs and charts: finding them by name, and making them ready away from the notes."""
