"""The PyTorch networks. Each has `loss(inputs, *targets)`, giving its terms by name."""
