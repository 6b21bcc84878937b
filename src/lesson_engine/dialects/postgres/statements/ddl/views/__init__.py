"""Views, and materialized views."""
