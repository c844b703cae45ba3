"""Writing accepted rows, and what follows their commit."""
