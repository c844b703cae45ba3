"""Tell an operations team how the installation is doing: metrics, and the findings of `importer check`."""
