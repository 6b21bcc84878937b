"""The types that a script defines: enums, domains and composite types."""
