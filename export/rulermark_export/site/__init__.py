"""A site's own ruler and photos, and fine-tuning on them."""
