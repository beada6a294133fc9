"""Helpers for code that was written for another device."""
