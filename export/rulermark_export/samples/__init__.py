"""Training samples: rendered inputs with the targets of each network. No PyTorch here."""
