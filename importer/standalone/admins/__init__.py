"""Manage who may sign in to the standalone app. Every function here that writes also commits."""
