"""The fault run. `docs/reference/what-has-been-tested.md` has its method and figures."""
