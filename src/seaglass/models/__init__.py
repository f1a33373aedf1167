"""Shipped weights, their cards, and the ONNX runner."""
