"""Publishers, readers, subscribers and sources."""
