"""A user's array, cut into the frames that the core searches."""
