"""What the page's worker calls: the bridge, stepping, editing, searches and snippets."""
