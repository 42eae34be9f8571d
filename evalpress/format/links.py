"""Addresses on a published site."""


def attempt_url(base_url: str, locator: str) -> str:
    """The permanent form, which works on every site."""
    return f"{_folder(base_url)}#/attempt/{locator}"


def share_url(base_url: str, locator: str) -> str:
    """The small page that unfurls in chat, on a site that was built with share pages."""
    return _folder(base_url) + share_path(locator)


def page_url(base_url: str, page: str) -> str:
    """`page` is a file of the site, from its top."""
    return _folder(base_url) + page.removesuffix("index.html")


def share_path(locator: str) -> str:
    return f"a/{locator}.html"


def _folder(base_url: str) -> str:
    return base_url.removesuffix("/index.html").rstrip("/") + "/"
