"""Take an import back, without touching what other people have changed since."""
