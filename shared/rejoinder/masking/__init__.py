"""Finding personal values in text, and putting placeholders in their stead."""
