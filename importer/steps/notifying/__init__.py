"""Webhooks and mail: what they say, queueing them, and sending them."""
