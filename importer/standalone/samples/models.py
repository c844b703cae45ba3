"""Define the sample tables.

They are outside the migrations, so only an app that uses the samples has them.
"""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship
from sqlalchemy.schema import CreateColumn

JOBS = ["Backend engineer", "Product designer", "Support lead"]
CATEGORIES = ["Books", "Garden", "Kitchen", "Office", "Toys"]

# A MySQL index holds 768 characters, and the unique index of a location has five of these columns.
_PART_OF_ADDRESS = sa.String(200).with_variant(sa.String(145), "mysql")


class Sample(DeclarativeBase):
    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class User(Sample):
    """A sample user. It has no password, so an imported user can never sign in."""

    __tablename__ = "sample_users"

    email: Mapped[str] = mapped_column(sa.String(254), unique=True)
    name: Mapped[str] = mapped_column(sa.String(200))
    role: Mapped[str] = mapped_column(
        sa.Enum("admin", "member", "viewer", native_enum=False), default="member"
    )
    joined_on: Mapped[date | None]
    phone: Mapped[str | None] = mapped_column(sa.String(40))


class Location(Sample):
    __tablename__ = "sample_locations"
    # A unique index treats NULLs as all different. Importer is stricter: in a key, a blank equals a blank.
    __table_args__ = (
        sa.UniqueConstraint("city", "country", "address_line_1", "address_line_2", "state", "zip_code"),
    )

    city: Mapped[str] = mapped_column(_PART_OF_ADDRESS)
    state: Mapped[str | None] = mapped_column(_PART_OF_ADDRESS)
    country: Mapped[str] = mapped_column(_PART_OF_ADDRESS)
    country_code: Mapped[str | None] = mapped_column(sa.String(3))
    state_code: Mapped[str | None] = mapped_column(sa.String(10))
    address_line_1: Mapped[str | None] = mapped_column(_PART_OF_ADDRESS)
    address_line_2: Mapped[str | None] = mapped_column(_PART_OF_ADDRESS)
    zip_code: Mapped[str | None] = mapped_column(sa.String(20))


class Job(Sample):
    __tablename__ = "sample_jobs"

    title: Mapped[str] = mapped_column(sa.String(200))


class Invitation(Sample):
    __tablename__ = "sample_invitations"
    __table_args__ = (sa.UniqueConstraint("job_id", "email"),)

    job_id: Mapped[int] = mapped_column(sa.ForeignKey(Job.id))
    email: Mapped[str] = mapped_column(sa.String(254))


class Category(Sample):
    __tablename__ = "sample_categories"

    name: Mapped[str] = mapped_column(sa.String(100), unique=True)


class Product(Sample):
    __tablename__ = "sample_products"

    sku: Mapped[str] = mapped_column(sa.String(64), unique=True)
    name: Mapped[str] = mapped_column(sa.String(200))
    price: Mapped[Decimal | None] = mapped_column(sa.Numeric(10, 2))
    stock: Mapped[int] = mapped_column(default=0)
    active: Mapped[bool] = mapped_column(default=True)
    category_id: Mapped[int | None] = mapped_column(sa.ForeignKey(Category.id))
    category: Mapped[Category | None] = relationship()
    cost: Mapped[Decimal | None] = mapped_column(sa.Numeric(10, 2))
    margin: Mapped[Decimal | None] = mapped_column(sa.Numeric(11, 2))
    page: Mapped[str | None] = mapped_column(sa.String(500))


class Price(Sample):
    __tablename__ = "sample_prices"
    __table_args__ = (sa.UniqueConstraint("sku", "currency"),)

    sku: Mapped[str] = mapped_column(sa.String(64))
    currency: Mapped[str] = mapped_column(sa.String(3))
    amount: Mapped[Decimal] = mapped_column(sa.Numeric(10, 2))


class Employee(Sample):
    __tablename__ = "sample_staff"

    badge: Mapped[str] = mapped_column(sa.String(20), unique=True)
    name: Mapped[str] = mapped_column(sa.String(200))
    office: Mapped[str | None] = mapped_column(sa.Enum("Lima", "Oslo", "Pune", native_enum=False, length=20))
    active: Mapped[bool] = mapped_column(default=True)


class Order(Sample):
    __tablename__ = "sample_orders"

    number: Mapped[str] = mapped_column(sa.String(20), unique=True)
    customer: Mapped[str] = mapped_column(sa.String(200))
    placed_on: Mapped[date | None]


class OrderLine(Sample):
    __tablename__ = "sample_order_lines"
    __table_args__ = (sa.UniqueConstraint("order_id", "sku"),)

    order_id: Mapped[int] = mapped_column(sa.ForeignKey(Order.id))
    order: Mapped[Order] = relationship()
    sku: Mapped[str] = mapped_column(sa.String(64))
    quantity: Mapped[int]
    price: Mapped[Decimal | None] = mapped_column(sa.Numeric(10, 2))


class Company(Sample):
    __tablename__ = "sample_companies"

    name: Mapped[str] = mapped_column(sa.String(200))
    city: Mapped[str | None] = mapped_column(sa.String(200))
    employees: Mapped[int | None]


class Contact(Sample):
    __tablename__ = "sample_contacts"

    name: Mapped[str] = mapped_column(sa.String(200))
    email: Mapped[str | None] = mapped_column(sa.String(254))
    company_id: Mapped[int] = mapped_column(sa.ForeignKey(Company.id), index=True)


class Tag(Sample):
    __tablename__ = "sample_tags"

    name: Mapped[str] = mapped_column(sa.String(100))


class Deal(Sample):
    __tablename__ = "sample_deals"

    title: Mapped[str] = mapped_column(sa.String(200))
    company_id: Mapped[int] = mapped_column(sa.ForeignKey(Company.id), index=True)
    contact_id: Mapped[int | None] = mapped_column(sa.ForeignKey(Contact.id), index=True)


deal_tags = sa.Table(
    "sample_deal_tags",
    Sample.metadata,
    sa.Column("deal_id", sa.ForeignKey(Deal.id), primary_key=True),
    sa.Column("tag_id", sa.ForeignKey(Tag.id), primary_key=True, index=True),
)


class DealLine(Sample):
    __tablename__ = "sample_deal_lines"
    __table_args__ = (sa.UniqueConstraint("deal_id", "item"),)

    deal_id: Mapped[int] = mapped_column(sa.ForeignKey(Deal.id))
    item: Mapped[str] = mapped_column(sa.String(200))
    price: Mapped[Decimal | None] = mapped_column(sa.Numeric(10, 2))


SEEDS = {
    Job.__tablename__: [{"title": title} for title in JOBS],
    Category.__tablename__: [{"name": name} for name in CATEGORIES],
}


def create_tables(engine: sa.Engine, lock_schema: Callable[[sa.Connection], None]) -> None:
    """Create and seed the tables that are missing, and add the columns that an earlier release lacked.

    Several processes may call this at once.
    """
    with engine.begin() as connection:
        if not (_missing_tables(connection) or _missing_product_columns(connection)):
            return
        lock_schema(connection)
        for table in _missing_tables(connection):
            if engine.dialect.name == "mysql":  # its default may be Latin-1, and may ignore accents
                table.dialect_kwargs.update(mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin")
            table.create(connection)
            if table.name in SEEDS:
                connection.execute(table.insert(), SEEDS[table.name])
        for column in _missing_product_columns(connection):
            definition = CreateColumn(column).compile(connection)
            connection.exec_driver_sql(f"ALTER TABLE {Product.__tablename__} ADD COLUMN {definition}")


def _missing_product_columns(connection: sa.Connection) -> list[sa.Column[Any]]:
    present = {column["name"] for column in sa.inspect(connection).get_columns(Product.__tablename__)}
    return [
        column for column in Sample.metadata.tables[Product.__tablename__].c if column.name not in present
    ]


def _missing_tables(connection: sa.Connection) -> list[sa.Table]:
    present = sa.inspect(connection).get_table_names()
    return [table for table in Sample.metadata.sorted_tables if table.name not in present]
