"""Proposes changes to a reproduction, and keeps those that a search of every order proves."""
