"""From a URL or a file to ranked passages."""
