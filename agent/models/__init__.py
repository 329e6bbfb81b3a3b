"""Language models behind one protocol, and quote mode for when there is none."""
