"""Defining, building and dropping indexes."""
