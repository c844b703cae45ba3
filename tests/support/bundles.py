"""A bundle of companies, their contacts and those contacts' deals, with a workbook for it."""

import sqlalchemy as sa

from importer import Bundle, Lookup, Resource
from importer.uploads import queries as upload_queries
from tests.support.workbooks import workbook

COMPANIES = [["Id", "Name", "Size"], [3, "Anvils", 5], [1, "Bolts", 6], [2, "Cogs", 7]]
CONTACTS = [["Id", "Name", "Company"], [1, "One", 3], [2, "Two", 1], [3, "Three", 1]]
DEALS = [["Title", "Contact"], ["First", 1], ["Second", 2]]
BROKEN = [COMPANIES[0], [3, "Anvils", 5], [1, "Bolts", "many"], [2, "Cogs", 7]]
CHAINS = """SELECT title, p.name, c.name FROM deals JOIN contacts p ON p.id = contact_id
    JOIN companies c ON c.id = company_id ORDER BY 1"""
SIZES = (
    "SELECT (SELECT count(*) FROM companies), (SELECT count(*) FROM contacts), (SELECT count(*) FROM deals)"
)


def mount(host, *, company=None, companies=(), bundle=(), **options):
    def table(name, *columns):
        return host.db.Table(name, sa.Column("id", sa.Integer, primary_key=True), *columns)

    def text(name):
        return sa.Column(name, sa.String(40), nullable=False)

    tables = [
        table("companies", text("name"), sa.Column("size", sa.Integer), sa.Column("gone", sa.Boolean)),
        table(
            "contacts", text("name"), sa.Column("company_id", sa.ForeignKey("companies.id"), nullable=False)
        ),
        table("deals", text("title"), sa.Column("contact_id", sa.ForeignKey("contacts.id"))),
    ]
    shared = {"modes": ["upsert"], "scope": {}} | options
    company = company or Lookup("company", by="source_id")
    return host.mount(
        Bundle(
            "crm", parts={"Deals": "deals", "Contacts": "contacts", "Companies": "companies"}, **dict(bundle)
        ),
        Resource(
            "companies",
            table=tables[0],
            **{"fields": ["name", "size"], "source_id": True} | shared | dict(companies),
        ),
        Resource("contacts", table=tables[1], fields=["name", company], source_id=True, **shared),
        Resource(
            "deals",
            table=tables[2],
            fields=["title", Lookup("contact", by="source_id")],
            key="title",
            **shared,
        ),
    )


def book(**sheets):
    chosen = {"Deals": DEALS, "Contacts": CONTACTS, "Companies": COMPANIES} | sheets
    return workbook(**{name: rows for name, rows in chosen.items() if rows})


def parts(host, upload):
    host.db.session.rollback()
    return {part.part: part for part in upload_queries.parts_of(host.services.connection, upload.id)}
