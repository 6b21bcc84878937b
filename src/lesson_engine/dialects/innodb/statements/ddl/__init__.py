"""The statements that define databases, tables and views."""
