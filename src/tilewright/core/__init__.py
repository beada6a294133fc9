"""Values that every layer speaks."""
