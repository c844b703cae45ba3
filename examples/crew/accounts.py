"""The host's own sign-in."""

import click
from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, login_user, logout_user
from models import Company, Staff, db
from werkzeug.security import check_password_hash, generate_password_hash

accounts = Blueprint("accounts", __name__, cli_group=None)
login_manager = LoginManager()
login_manager.login_view = "accounts.sign_in"


@login_manager.user_loader
def load_staff(staff_id: str) -> Staff | None:
    return db.session.get(Staff, int(staff_id))


@accounts.route("/login", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    if request.method == "POST":
        staff = db.session.scalar(db.select(Staff).filter_by(email=request.form["email"]))
        if staff and check_password_hash(staff.password_hash, request.form["password"]):
            login_user(staff)
            return redirect(url_for("importer.index"))
    return render_template("sign_in.html", failed=request.method == "POST")


@accounts.post("/logout")
def sign_out() -> ResponseReturnValue:
    logout_user()
    return redirect(url_for(".sign_in"))


@accounts.cli.command("add-staff")
@click.argument("company_name")
@click.argument("email")
@click.option("--role", type=click.Choice(["manager", "clerk"]), default="manager", show_default=True)
@click.password_option()
def add_staff(company_name: str, email: str, role: str, password: str) -> None:
    """Let EMAIL sign in for a company, which is created if it is new."""
    company = db.session.scalar(db.select(Company).filter_by(name=company_name))
    if company is None:
        db.session.add(company := Company(name=company_name))
        db.session.flush()
    password_hash = generate_password_hash(password)
    db.session.add(Staff(company_id=company.id, email=email, role=role, password_hash=password_hash))
    db.session.commit()
