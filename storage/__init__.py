"""What Footnote keeps: threads, jobs, documents, cached pages and the outbox."""
