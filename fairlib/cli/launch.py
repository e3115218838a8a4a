"""Start the app, from an installed wheel or a checkout, in any folder."""

import os
from pathlib import Path

from fairlib.study.settings import START_FILE, START_SETTINGS, Settings


def launch(file: str | None, settings: Settings, port: int | None) -> None:
    from streamlit.web import cli

    from fairlib.offline import stop_address_lookups

    stop_address_lookups()
    package = Path(__file__).resolve().parents[1]
    script = next(path for path in (package / "_app" / "app.py", package.parent / "app.py") if path.exists())
    if file is not None:
        os.environ[START_FILE], os.environ[START_SETTINGS] = str(Path(file).expanduser().absolute()), settings.to_toml()
    # Streamlit reads .streamlit/config.toml beside the script.
    cli.main(["run", str(script), *(["--server.port", str(port)] if port else [])], standalone_mode=False)
