"""What the site holds besides its pages: downloads, the page for frames, and the service worker."""
