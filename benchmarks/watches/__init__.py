"""Whether watches speak up for the right edits of real pages."""
