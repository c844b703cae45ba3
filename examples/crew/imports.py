"""Declare what this app lets its staff import."""

import smtplib
from email.message import EmailMessage

from flask import current_app
from flask_login import current_user
from models import Person

from importer import Actor, Context, Email, Importer, Lookup, Resource, Row, Text


def current_actor() -> Actor | None:
    if not current_user.is_authenticated:
        return None
    return Actor(
        current_user.id,
        current_user.email,
        tenant=current_user.company_id,
        sees_all=True,
        roles=[current_user.role],
    )


def send_invitations(rows: list[Row], context: Context) -> None:
    """Mail an invitation to each new person.

    After a crash this can run twice for a chunk. A repeated mail has the same Message-ID, so mail programs
    can show it only once.
    """
    with smtplib.SMTP(current_app.config["SMTP_HOST"], current_app.config["SMTP_PORT"], timeout=30) as smtp:
        for row in rows:
            if row.outcome != "created":
                continue
            message = EmailMessage()
            message["From"], message["To"] = "crew@example.com", row["email"]
            message["Subject"] = "You are invited to Crew"
            message["Message-ID"] = f"<invitation-{context.upload_id}-{row.number}@example.com>"
            message.set_content(f"Hello {row['name']},\n\n{context.actor.name} has added you to Crew.")
            try:
                smtp.send_message(message)
            except smtplib.SMTPRecipientsRefused:  # raising would send the whole chunk again
                current_app.logger.warning("The invitation of person %s was refused.", row.record_id)


people = Resource(
    "people",
    model=Person,
    description="Your company's people. Each new one is sent an invitation.",
    key=["email"],
    fields=[Email("email"), "name", Lookup("team", by="name", create=True), Text("tax_code", sensitive=True)],
    modes=["create", "upsert"],
    scope={"company_id": lambda context: context.tenant},  # the team lookup inherits this scope
    defaults={"added_by": lambda context: context.actor.name},
    # A clerk prepares a file, and a manager imports it. Both may upload and browse, which are not listed.
    can={action: ["manager"] for action in ("accept", "undo", "delete", "export", "reveal", "profiles")},
    after_commit=send_invitations,
    chunk_size=100,
)
importer = Importer(resources=[people], current_actor=current_actor, layout="layout.html")
