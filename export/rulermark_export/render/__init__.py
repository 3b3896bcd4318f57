"""Seeded scenes of rulers, with exact truth. Nothing here needs PyTorch."""
