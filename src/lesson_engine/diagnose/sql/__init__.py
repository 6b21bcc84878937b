"""What a statement from a report says about tables and rows, and edits that leave the rest of its text alone."""
