"""What the web page keeps in the store."""
