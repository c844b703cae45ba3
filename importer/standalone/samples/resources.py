from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from importer import Email, Feed, Inferred, Integer, Lookup, Missing, Param, Rejected, Resource, Text
from importer.messages import Message
from importer.standalone.samples import examples
from importer.standalone.samples.models import Employee, Invitation, Job, Location, OrderLine, Product, User


def fill_inbox(home: Path) -> None:
    """Give the sample feed its folder and a first file, once."""
    with suppress(OSError):  # it is there already, or the Feeds page will say what is wrong
        (home / "inbox").mkdir(parents=True)
        (home / "inbox/staff-week-1.csv").write_text(examples.STAFF)


def sample_resources(home: Path = Path("instance")) -> list[Resource]:
    users = Resource(
        "users",
        label=Message("Users"),
        model=User,
        scope={},  # tenants, if there are any, share the samples' records
        bulk=True,
        description=Message("People, known by their email. The good rows can go in without the bad."),
        key=["email"],
        fields=[
            Email("email", label=Message("Email"), aliases=["mail", "email address"]),
            Text("name", label=Message("Name"), aliases=["full name"], strip_formula=True),
            Inferred("role", label=Message("Role")),
            Inferred("joined_on", label=Message("Joined on"), aliases=["joined", "start date"]),
            Inferred("phone", label=Message("Phone"), aliases=["telephone", "phone number"]),
        ],
        modes=["create", "update", "upsert"],
        example=examples.USERS,
    )
    locations = Resource(
        "locations",
        label=Message("Locations"),
        model=Location,
        scope={},
        description=Message(
            "Places, known by their whole address. Only the city and the country are required."
        ),
        key=["city", "state", "country", "address_line_1", "address_line_2", "zip_code"],
        fields=[
            Inferred("city", label=Message("City")),
            Inferred("state", label=Message("State"), aliases=["province", "region"]),
            Inferred("country", label=Message("Country")),
            Inferred("country_code", label=Message("Country code")),
            Inferred("state_code", label=Message("State code")),
            Inferred("address_line_1", label=Message("Address line 1"), aliases=["address", "street"]),
            Inferred("address_line_2", label=Message("Address line 2")),
            Inferred("zip_code", label=Message("Zip code"), aliases=["zip", "postcode", "postal code"]),
        ],
        example=examples.LOCATIONS,
    )
    invitations = Resource(
        "invitations",
        label=Message("Invitations"),
        model=Invitation,
        description=Message("Candidates for one job. Every row must be valid before any is imported."),
        key=["email"],
        fields=[Email("email", label=Message("Email"), aliases=["mail", "email address"])],
        params=[
            Param(
                Integer("job_id", label=Message("Job")), resolve=_existing_job, choices=_jobs, fills="job_id"
            )
        ],
        # The same person can be invited to two jobs.
        scope={"job_id": lambda context: context.params["job_id"]},
        allow_invalid=False,
        example=examples.INVITATIONS,
    )
    products = Resource(
        "products",
        label=Message("Products"),
        model=Product,
        scope={},
        description=Message(
            "A catalogue, known by SKU. Add products or update them; categories are found by name."
        ),
        key=["sku"],
        fields=[
            Text("sku", label=Message("SKU")),
            Inferred("name", label=Message("Name")),
            Inferred("price", label=Message("Price")),
            Inferred("stock", label=Message("Stock")),
            Inferred("active", label=Message("Active")),
            Lookup("category", label=Message("Category"), by="name"),
        ],
        modes=["create", "update", "upsert"],
        example=examples.PRODUCTS,
    )
    orders = Resource(
        "orders",
        model=OrderLine,
        scope={},
        bulk=True,
        label=Message("Order lines"),
        description=Message(
            "A shop's export, with a row for each line. An order goes in whole, or not at all."
        ),
        key=["order", "sku"],
        fields=[
            Lookup(
                "order",
                label=Message("Order"),
                by="number",
                create=True,
                fields=[
                    Inferred("customer", label=Message("Customer")),
                    Inferred("placed_on", label=Message("Placed on")),
                ],
            ),
            Text("sku", label=Message("SKU")),
            Integer("quantity", label=Message("Quantity"), minimum=1),
            Inferred("price", label=Message("Price")),
        ],
        modes=["create", "upsert"],
        example=examples.ORDERS,
    )
    weekly = Feed(
        "staff", home / "inbox/staff-*.csv", schedule="0 6 * * 1", settle_seconds=2, sync=True, accept="clean"
    )
    staff = Resource(
        "staff",
        label=Message("Staff"),
        model=Employee,
        scope={},
        singular="member of staff",
        description=Message(
            "A weekly list that a feed takes from a folder. Whoever it lacks is marked inactive."
        ),
        key=["badge"],
        fields=[
            Inferred("badge", label=Message("Badge")),
            Inferred("name", label=Message("Name")),
            Inferred("office", label=Message("Office")),
            Inferred("active", label=Message("Active")),
        ],
        modes=["upsert"],
        missing=Missing(set={"active": False}, restore={"active": True}),
        feeds=[weekly],
        example=examples.STAFF,
    )
    return [users, locations, invitations, products, orders, staff]


def _jobs(context: Any) -> dict[int, str]:
    return dict(context.session.execute(sa.select(Job.id, Job.title).order_by(Job.id)).all())


def _existing_job(job_id: int, context: Any) -> int:
    jobs = _jobs(context)
    if job_id not in jobs:
        known = ", ".join(f"{number} ({title})" for number, title in jobs.items())
        raise Rejected(Message("There is no job {id}. Choose one of {known}.", id=job_id, known=known))
    return job_id
