"""Diagrams that are drawn at build time."""
