"""Do an upload's work in chunks that survive a crash, on whichever runner the app has."""
