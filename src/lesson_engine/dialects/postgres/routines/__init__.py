"""Functions, procedures, triggers and cursors. A script that has none of them never imports this package."""
