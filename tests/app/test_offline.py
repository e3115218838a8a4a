"""Streamlit's lookups of this machine's addresses are stubs here, and no server starts, so nothing is ever sent."""

from unittest.mock import Mock

import pytest
from streamlit import net_util
from streamlit.web import cli
from streamlit.web.server.server_util import is_url_from_allowed_origins

from fairlib.cli import main

ANOTHER_SITE = "https://another.invalid"


@pytest.fixture
def lookup(monkeypatch):
    stub = Mock(return_value=None)
    monkeypatch.setattr(net_util, "get_external_ip", stub)
    monkeypatch.setattr(net_util, "get_internal_ip", stub)
    return stub


def test_left_alone_streamlit_looks_up_both_addresses(lookup):
    assert not is_url_from_allowed_origins(ANOTHER_SITE)
    assert lookup.call_count == 2


def test_the_command_refuses_another_site_with_no_lookup(lookup, monkeypatch):
    allowed = []
    monkeypatch.setattr(cli, "main", lambda *_, **__: allowed.append(is_url_from_allowed_origins(ANOTHER_SITE)))
    assert main(["app"]) == 0
    assert allowed == [False]
    lookup.assert_not_called()
