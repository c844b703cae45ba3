"""The soak's resources. They are apart from `resources`, which an earlier release must be able to load."""

from dataclasses import replace

from benchmarks import resources as benchmarks
from importer import Missing

_members = next(resource for resource in benchmarks.resources if resource.name == "members")
resources = [
    *benchmarks.resources,
    replace(_members, name="deleting_members", missing=Missing(delete=True, max_share=0.5)),
]
