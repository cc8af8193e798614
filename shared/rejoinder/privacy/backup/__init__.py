"""Backing a store up into one file, and restoring that to any store."""
