"""Jobs: admitted, queued, run and ended the same way for every adapter."""
