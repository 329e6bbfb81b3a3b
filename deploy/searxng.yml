# A SearXNG for Footnote alone. It has no published port; do not give it one with these settings.
use_default_settings: true

server:
  limiter: false  # it would allow four API calls an hour
  image_proxy: false
  secret_key: footnote-private-instance  # signs image links, which are off, but the default is refused

search:
  formats: [html, json]
