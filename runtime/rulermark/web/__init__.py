"""The local servers: the HTTP service and the review page. They need the `web` extra."""
