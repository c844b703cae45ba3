"""Who may sign in to the standalone app. The functions that write also commit."""
