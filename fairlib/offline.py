"""Keep Streamlit off the network."""

from streamlit import net_util


def stop_address_lookups() -> None:
    """When another site's page tries to connect, Streamlit asks an outside service for this machine's address.

    It does so to see whether that page is its own, and no option turns that off. With no address, the page is refused.
    """
    net_util.get_external_ip = _no_address  # type: ignore[assignment]
    net_util.get_internal_ip = _no_address


def _no_address() -> None:
    return None
