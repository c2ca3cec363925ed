"""Refusing an assignment that the core would never see."""


class FixedOptions:
    """Its options go to the core once, when it is made, so `detector.pfa = 1e-5` could do nothing."""

    def __setattr__(self, name: str, value: object) -> None:
        is_users_subclass = not type(self).__module__.startswith("dimtarget.")
        if not (name.startswith("_") or is_users_subclass):
            kind = type(self).__name__
            raise AttributeError(f"cannot set {name!r}: the options of a {kind} are fixed; make a new one")
        super().__setattr__(name, value)
