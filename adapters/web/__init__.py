"""Everything that `footnote serve` offers over HTTP."""
