"""Refusing an assignment that the core would never see."""


class FixedOptions:
    """Its options go to the core once, when it is made, so `detector.size = 3` could do nothing."""

    def __setattr__(self, name: str, value: object) -> None:
        is_users_subclass = not type(self).__module__.startswith("dimtarget.")
        is_settable = getattr(getattr(type(self), name, None), "fset", None) is not None
        if not (name.startswith("_") or is_users_subclass or is_settable):
            kind = type(self).__name__
            raise AttributeError(f"cannot set {name!r}: it is fixed when a {kind} is made; make a new one")
        super().__setattr__(name, value)
