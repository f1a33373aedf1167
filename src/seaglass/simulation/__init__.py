"""Modelled water and seabed, which give tests and demos a known truth."""
