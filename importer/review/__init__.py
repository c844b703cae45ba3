"""Show an upload's rows to a person, take their edits, and write reports and exports."""
