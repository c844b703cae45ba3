"""Serve the pages that list, rename, edit and forget a resource's profiles."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from importer.errors import Conflict, Refused
from importer.i18n.messages import Message
from importer.mapping.options import UploadOptions
from importer.mount import mount
from importer.privacy.options import masked_profile, without_sensitive_values
from importer.privacy.viewing import hidden_fields
from importer.profiles import actions as profile_actions
from importer.profiles.descriptions import describe_layout_options, describe_profile
from importer.profiles.profile import Profile
from importer.profiles.queries import Profiles
from importer.resources.binding import Binding
from importer.resources.resource import Resource
from importer.uploads.queries import tenant_text
from importer.web.access import actor, find_resource
from importer.web.errors import status_of
from importer.web.pages import mapping_form
from importer.web.permissions import needs

_SAVING_DROPS_VALUES = Message(
    "This profile has values of a field that is now sensitive. They are not shown, and saving removes them."
)


def register(blueprint: Blueprint) -> None:
    path = "/resources/<resource_name>/profiles"
    blueprint.add_url_rule(path, view_func=profiles)
    blueprint.add_url_rule(f"{path}/<int:profile_id>", view_func=profile)
    blueprint.add_url_rule(f"{path}/<int:profile_id>", view_func=save_profile, methods=["POST"])
    blueprint.add_url_rule(f"{path}/<int:profile_id>/forget", view_func=forget_profile, methods=["POST"])


def profiles_of(resource: Resource) -> list[Profile]:
    """List a resource's profiles for the actor's tenant. Profiles that a person has named come first."""
    stored = Profiles(mount().services.connection, resource.name, tenant_text(actor())).all()
    return sorted(stored, key=lambda stored: (not stored.named, stored.name.casefold()))


def _find(resource: Resource, profile_id: int) -> Profile:
    return next((stored for stored in profiles_of(resource) if stored.id == profile_id), None) or abort(404)


def _as_shown(binding: Binding, stored: Profile) -> Profile:
    """Mask what a profile holds from before a field became sensitive, unless the viewer may see it."""
    return masked_profile(stored, hidden_fields(mount().services, binding))


@needs("profiles")
def profiles(resource_name: str) -> str:
    resource = find_resource(resource_name)
    binding, tenant = mount().services.binding_for_actor(resource.name, actor()), tenant_text(actor())
    listed = [
        (
            stored,
            describe_profile(binding, _as_shown(binding, stored)),
            profile_actions.feeds_using(resource, tenant, stored),
        )
        for stored in profiles_of(resource)
    ]
    return render_template("importer/profiles.html", resource=resource, listed=listed)


@needs("profiles")
def profile(
    resource_name: str,
    profile_id: int,
    form: mapping_form.Posted | None = None,
    refusal: Refused | None = None,
) -> str:
    resource = find_resource(resource_name)
    binding, stored = mount().services.binding_for_actor(resource.name, actor()), _find(resource, profile_id)
    shown = without_sensitive_values(stored, binding)  # as saving the form would leave it
    mapper = profile_actions.mapper_of(binding, shown, form.reading if form else None)
    return render_template(
        "importer/profile.html",
        **mapping_form.template_context(binding, stored.headers, len(stored.headers), mapper.mapping, form),
        resource=resource,
        binding=binding,
        profile=stored,
        typed=request.form if form else {},
        version=profile_actions.version_of(stored),
        way_of_reading=describe_layout_options(stored),
        questions=mapper.questions,
        refusal=refusal,
        dropped=_SAVING_DROPS_VALUES if shown != stored else None,
    )


@needs("profiles")
def save_profile(resource_name: str, profile_id: int) -> ResponseReturnValue:
    services, resource, fields = mount().services, find_resource(resource_name), request.form
    binding, stored = services.binding_for_actor(resource.name, actor()), _find(resource, profile_id)
    form = mapping_form.posted(binding, UploadOptions())
    try:
        for question in form.questions:
            raise Refused(question.message)
        changed = profile_actions.edited_profile(
            binding, stored, form.reading, forget_reading="forget_reading" in fields
        )
        profile_actions.save(
            services,
            resource,
            tenant_text(actor()),
            changed,
            fields.get("name", "").strip(),
            fields.get("version", ""),
        )
    except Refused as refusal:
        return profile(
            resource_name, profile_id, None if isinstance(refusal, Conflict) else form, refusal
        ), status_of(refusal)
    if "more" in fields:
        return redirect(url_for(".profile", resource_name=resource.name, profile_id=profile_id), 303)
    return redirect(url_for(".profiles", resource_name=resource.name), 303)


@needs("profiles")
def forget_profile(resource_name: str, profile_id: int) -> ResponseReturnValue:
    resource = find_resource(resource_name)
    profile_actions.forget(
        mount().services, resource.name, tenant_text(actor()), _find(resource, profile_id).name
    )
    return redirect(url_for(".profiles", resource_name=resource.name), 303)
