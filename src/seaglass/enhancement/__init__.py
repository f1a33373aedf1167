"""Colour and contrast restoration. Arrays in, arrays out."""
