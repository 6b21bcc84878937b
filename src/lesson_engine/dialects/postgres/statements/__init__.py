"""How each kind of statement finds, locks and changes its rows."""
