"""What the server says of itself: system views, variables and its own functions."""
