"""Declare the sample bundle: a new customer's workbook, whose sheets refer to each other by old ids."""

from typing import Any

from importer import Bundle, Email, Inferred, Lookup, Resource
from importer.i18n.messages import Message
from importer.standalone.samples.models import Company, Contact, Deal, DealLine, Tag, deal_tags

# The example workbook has these sheets. Its one bad cell holds back a contact, a deal and that deal's line.

COMPANIES = """\
Id,Name,City,Employees
C-17,Anvil Works,Leeds,120
C-04,Bolt & Nut,Porto,about forty
C-52,Cog Systems,Pune,8
"""

CONTACTS = """\
Id,Name,Email,Company Id
1,Ana Silva,ana.silva@example.com,C-17
2,Bo Chen,bo.chen@example.com,C-04
3,Zoë Müller,zoe.muller@example.com,C-52
4,Omar Khan,,C-17
"""

TAGS = """\
Id,Name
1,Renewal
2,Urgent
"""

DEALS = """\
Id,Title,Company Id,Contact Id,Tags
901,Spring order,C-17,1,"1, 2"
902,New warehouse,C-04,,2
903,Support plan,C-52,3,
"""

DEAL_LINES = """\
Deal Id,Item,Price
901,Anvil,250.00
901,Delivery,40.00
902,Shelving,1800.00
903,One year,600.00
"""


def crm_resources() -> list[Resource]:
    shared: dict[str, Any] = {"scope": {}, "modes": ["upsert"], "bulk": True}
    name = Inferred("name", label=Message("Name"))
    company = Lookup("company", label=Message("Company"), by="source_id", aliases=["Company Id"])
    parts = {
        "Companies": Resource(
            "companies",
            label=Message("Companies"),
            singular="company",
            model=Company,
            source_id=True,
            fields=[
                name,
                Inferred("city", label=Message("City")),
                Inferred("employees", label=Message("Employees")),
            ],
            example=COMPANIES,
            **shared,
        ),
        "Contacts": Resource(
            "contacts",
            label=Message("Contacts"),
            model=Contact,
            source_id=True,
            fields=[name, Email("email", label=Message("Email")), company],
            example=CONTACTS,
            **shared,
        ),
        "Tags": Resource(
            "tags", label=Message("Tags"), model=Tag, source_id=True, fields=[name], example=TAGS, **shared
        ),
        "Deals": Resource(
            "deals",
            label=Message("Deals"),
            model=Deal,
            source_id=True,
            fields=[
                Inferred("title", label=Message("Title")),
                company,
                Lookup("contact", label=Message("Contact"), by="source_id", aliases=["Contact Id"]),
                Lookup("tags", label=Message("Tags"), by="source_id", through=deal_tags, separator=","),
            ],
            example=DEALS,
            **shared,
        ),
        "Deal lines": Resource(
            "deal-lines",
            label=Message("Deal lines"),
            model=DealLine,
            key=["deal", "item"],
            fields=[
                Lookup("deal", label=Message("Deal"), by="source_id", aliases=["Deal Id"]),
                Inferred("item", label=Message("Item")),
                Inferred("price", label=Message("Price")),
            ],
            example=DEAL_LINES,
            **shared,
        ),
    }
    description = Message("A whole workbook of five related sheets, reviewed, imported and undone as one.")
    return [
        Bundle("crm", label=Message("Customer data"), description=description, parts=parts),
        *parts.values(),
    ]
