"""Run the worker loop: on RQ, on a host's own queue, on a thread, or in the calling process."""
