"""Measures the accuracy and the latency of rulermark."""
