"""Renders rulers, trains the networks on them and exports them to ONNX."""
