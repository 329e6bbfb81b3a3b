"""A report as files to take away. The libraries that write them are imported only when one is made."""
