"""The course as a whole: its parts and lessons, the ways through them, and what keeps old addresses working."""
