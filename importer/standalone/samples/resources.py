"""Declare the sample resources, each with an example file of mostly good rows."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from importer import Email, Feed, Inferred, Integer, Lookup, Missing, Param, Rejected, Resource, Text, Url
from importer.i18n.messages import Message
from importer.standalone.samples.crm import crm_resources
from importer.standalone.samples.models import (
    Employee,
    Invitation,
    Job,
    Location,
    OrderLine,
    Price,
    Product,
    User,
)

# A file for each sample resource: mostly good rows, with a few bad and repeated ones.

USERS = """\
email,name,role,joined_on,phone
ana.silva@example.com,Ana Silva,admin,2021-03-15,+351 21 555 0142
bo.chen@example.com,Bo Chen,member,2022-07-01,+1 415 555 0117
zoe.muller@example.com,Zoë Müller,viewer,2023-01-09,
omar.khan@example.com,Omar Khan,Member,2020-11-23,020 7946 0018
dina.rossi.example.com,Dina Rossi,member,2022-05-30,
hana.ito@example.com,Hana Ito,,2024-02-29,03 5550 0163
ivan.novak@example.com,Ivan Novak,membr,2019-08-12,
Bo.Chen@example.com,Bo Chen,viewer,2022-07-01,
lea.meyer@example.com,Léa Meyer,member,2023-02-30,
raj.patel@example.com,"Patel, Raj",admin,2018-04-02,+1 212 555 0190
sue.brown@example.com,,viewer,2021-09-17,
tom.berg@example.com,Tom Berg,member,,
ana.silva@example.com,Ana Silva,admin,2021-03-15,+351 21 555 0142
uma.diaz@example.com,Uma Díaz,viewer,2024-06-03,
"""

LOCATIONS = """\
city,state,country,country_code,state_code,address_line_1,address_line_2,zip_code
Boston,Massachusetts,United States,US,MA,12 Harbor Street,,02110
Boston,Massachusetts,United States,US,MA,12 Harbor Street,Suite 400,02110
Portland,Oregon,United States,US,OR,,,
Portland,Maine,United States,US,ME,,,
São Paulo,São Paulo,Brazil,BR,SP,"Rua das Flores, 210",,01310-100
Singapore,,Singapore,SG,,8 Garden Walk,,018956
,Bavaria,Germany,DE,BY,Lindenweg 4,,80331
Zürich,Zürich,Switzerland,CH,ZH,Seeweg 19,,8001
Portland,Oregon,United States,US,OR,,,
Pune,Maharashtra,India,India,MH,5 Station Road,,411001
Singapore,,Singapore,SG,,8 Garden Walk,,018956
Kraków,,Poland,PL,,,,
"""

INVITATIONS = """\
email
carl.jones@example.com
fay.garcia@example.com
gus.ali@example.com
kim.smith@example
nia.berg@example.com
Fay.Garcia@example.com
max ito@example.com
pia.novak@example.com
"""

PRODUCTS = """\
sku,name,price,cost,stock,active,category,page
KIT-001,Chef's knife,39.90,21.00,25,yes,Kitchen,https://example.com/kit-001
KIT-002,"Mixing bowls, set of 3",18.50,9.25,40,yes,kitchen,https://example.com/kit-002
GAR-001,Watering can,12.00,6.40,0,no,Garden,
GAR-002,Pruning shears,free,11.00,12,yes,Garden,
OFF-001,Desk lamp,27.25,15.00,8,yes,Ofice,
OFF-002,Notebook A5,3.40,1.10,300,yes,Office,
BOO-001,Atlas of rivers,45.00,28.00,2.5,yes,Books,
TOY-001,Wooden train,22.75,12.30,14,,Toys,
TOY-002,"Train, wooden",22.75,12.30,3,yes,Toys,
KIT-001,Chef's knife,41.00,21.00,25,yes,Kitchen,
00742,Gift card,25.00,,,yes,,
"""

PRICES = """\
sku,EUR,USD,GBP
KIT-001,39.90,43.00,34.50
KIT-002,18.50,20.00,
GAR-001,12.00,ask,10.40
TOY-001,22.75,24.50,19.70
"""

ORDERS = """\
order,customer,placed on,sku,quantity,price
1001,North Kitchens,2025-03-03,KIT-001,2,39.90
1001,,,KIT-002,1,18.50
1002,Harbor Garden Club,2025-03-03,GAR-001,6,12.00
1002,Harbor Garden Club,2025-03-03,GAR-002,two,21.00
1003,Lakeside School,2025-03-04,OFF-002,120,3.40
1003,Lakeside Library,2025-03-04,BOO-001,3,45.00
1004,Corner Toys,2025-03-05,TOY-001,10,22.75
1001,,,OFF-001,1,27.25
"""

# The staff file has no bad rows, so that its feed can accept it.
STAFF = "badge,name,office\n" + "".join(
    f"B{number:03},Employee {number},{('Lima', 'Oslo', 'Pune')[number % 3]}\n" for number in range(1, 13)
)


def fill_inbox(home: Path) -> None:
    """Give the sample feed its folder and a first file, once."""
    with suppress(OSError):  # the folder exists already, or else the Feeds page will say what is wrong
        (home / "inbox").mkdir(parents=True)
        (home / "inbox/staff-week-1.csv").write_text(STAFF)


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
        example=USERS,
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
            Inferred("state", label=Message("State or province"), aliases=["State", "province", "region"]),
            Inferred("country", label=Message("Country")),
            Inferred("country_code", label=Message("Country code")),
            Inferred("state_code", label=Message("State code")),
            Inferred("address_line_1", label=Message("Address line 1"), aliases=["address", "street"]),
            Inferred("address_line_2", label=Message("Address line 2")),
            Inferred("zip_code", label=Message("Zip code"), aliases=["zip", "postcode", "postal code"]),
        ],
        example=LOCATIONS,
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
        example=INVITATIONS,
    )
    products = Resource(
        "products",
        label=Message("Products"),
        model=Product,
        scope={},
        description=Message(
            "A supplier's catalogue, known by SKU. A price that jumps or a name that repeats is held back, "
            "and a file can delete products."
        ),
        key=["sku"],
        fields=[
            Text("sku", label=Message("SKU")),
            Inferred("name", label=Message("Name")),
            Inferred("price", label=Message("Price"), max_change=0.5),
            Inferred("cost", label=Message("Cost")),
            Inferred("stock", label=Message("Stock")),
            Inferred("active", label=Message("Active")),
            Lookup("category", label=Message("Category"), by="name"),
            Url("page", label=Message("Web page")),
        ],
        modes=["create", "update", "upsert"],
        missing=Missing(delete=True),
        similar=["name"],
        transform=_with_margin,
        example=PRODUCTS,
    )
    prices = Resource(
        "prices",
        label=Message("Prices"),
        model=Price,
        scope={},
        bulk=True,
        description=Message(
            "A price for each product and currency. Its example has a column for each currency, to turn into "
            "rows. A sync replaces the prices of the file's products."
        ),
        key=["sku", "currency"],
        fields=[
            Text("sku", label=Message("SKU")),
            Inferred("currency", label=Message("Currency")),
            Inferred("amount", label=Message("Amount")),
        ],
        modes=["upsert"],
        missing=Missing(delete=True, within=["sku"], max_share=0.5),
        example=PRICES,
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
        example=ORDERS,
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
        example=STAFF,
    )
    return [users, locations, invitations, products, prices, orders, staff, *crm_resources()]


def _with_margin(values: dict[str, Any], context: Any, stored: dict[str, Any] | None) -> dict[str, Any]:
    """Keep the margin right, even if the file has only the price or only the cost."""
    known = (stored or {}) | {name: value for name, value in values.items() if value is not None}
    price, cost = known.get("price"), known.get("cost")
    return values if price is None or cost is None else values | {"margin": price - cost}


def _jobs(context: Any) -> dict[int, str]:
    return dict(context.session.execute(sa.select(Job.id, Job.title).order_by(Job.id)).all())


def _existing_job(job_id: int, context: Any) -> int:
    jobs = _jobs(context)
    if job_id not in jobs:
        known = ", ".join(f"{number} ({title})" for number, title in jobs.items())
        raise Rejected(Message("There is no job {id}. Choose one of {known}.", id=job_id, known=known))
    return job_id
