"""The models of a session by role: the main one, and any that was named for sub-calls or for verifying."""

from collections.abc import Callable, Mapping

from rlm.config.options import Settings
from rlm.models.abilities import Abilities, HasAbilities, fit_profile
from rlm.models.budget import Budget
from rlm.models.caller import Caller
from rlm.models.profiles import Profile
from rlm.models.protocol import Model
from rlm.models.resolve import resolve_model

ROLES = ("model", "sub_model", "verifier_model")


class Roles:
    """A model in `given` takes the place of the one that `settings` names for its role."""

    def __init__(self, settings: Settings, given: Mapping[str, Model], notify: Callable[[str], None]) -> None:
        self._settings = settings
        # By the model's name, once `fit_profiles` has asked.
        self.abilities: dict[str, Abilities] = {}
        main = given.get("model", settings.model)
        self._models: dict[str, tuple[Model, Profile]] = {
            "model": resolve_model(main, settings.api_base, settings.profile, notify)
        }
        for role in ROLES[1:]:
            model = given.get(role, getattr(settings, role))
            if model not in (None, main):
                self._models[role] = resolve_model(model, settings.api_base, None, notify)

    def fit_profiles(self) -> list[str]:
        """Ask each model's server once what it can do, and return what the user should know of that."""
        notices = []
        for role, (model, profile) in self._models.items():
            if not isinstance(model, HasAbilities):
                continue
            if model.name not in self.abilities:
                self.abilities[model.name] = model.abilities()
                if notice := self.abilities[model.name].notice:
                    notices.append(notice)
            is_chosen_by_user = role == "model" and self._settings.profile
            if not is_chosen_by_user:
                self._models[role] = model, fit_profile(profile, self.abilities[model.name])
        return notices

    def callers(self, budget: Budget) -> dict[str, Caller]:
        """A caller for each role. A role without a model of its own shares the main caller."""
        own = {
            role: Caller(model, profile, budget, cache=self._settings.cache)
            for role, (model, profile) in self._models.items()
        }
        return {role: own.get(role, own["model"]) for role in ROLES}
