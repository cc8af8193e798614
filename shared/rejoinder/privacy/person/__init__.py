"""A person's request: finding what is stored about them, handing it over and erasing it."""
