"""Where questions come from and reports go. An adapter translates and renders, and decides nothing."""
