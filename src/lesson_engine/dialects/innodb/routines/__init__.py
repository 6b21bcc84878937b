"""Triggers, procedures and functions. Only `entry` is imported before a script defines one."""
