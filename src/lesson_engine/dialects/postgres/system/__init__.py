"""What the server says of itself: system views, settings and its own functions."""
