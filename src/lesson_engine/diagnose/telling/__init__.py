"""A diagnosis as plain data, the sentences that go into it, and the forms in which it leaves the page."""
