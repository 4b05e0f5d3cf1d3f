import json
import os
import signal

import pytest
from click.testing import CliRunner

from adaptd.cli.app import main
from adaptd.client import Client
from tests.harness import samples


def write_files(folder, files):
    for name, content in dict(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def as_options(request):
    """The options of `adaptd run` that make this job request."""
    options = [f"--{field}={value}" for field, value in request.items() if field != "params"]
    return options + [f"--param={k}={v}" for k, v in request.get("params", {}).items()]


@pytest.fixture(scope="package", autouse=True)
def no_settings_from_the_shell():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ADAPTD_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="package")
def client(embedded):
    with Client(embedded.url) as client:
        yield client


@pytest.fixture(scope="package")
def adaptd(embedded):
    """Runs the command line in this process, by default on the shared service."""

    def invoke(*arguments, exit_code=0, url=embedded.url, input=None):
        handler = signal.getsignal(signal.SIGTERM)
        try:
            result = CliRunner().invoke(
                main,
                list(map(str, arguments)),
                input,
                env={"ADAPTD_URL": url},
                catch_exceptions=False,
            )
        finally:
            signal.signal(signal.SIGTERM, handler)
        assert result.exit_code == exit_code, result.output
        return result

    return invoke


@pytest.fixture(scope="package")
def texts(tmp_path_factory):
    """The paths of a source table and a target table."""
    files = {"source.csv": samples.SOURCE_TEXT[1], "target.csv": samples.TARGET_TEXT[1]}
    folder = write_files(tmp_path_factory.mktemp("texts"), files)
    return folder / "source.csv", folder / "target.csv"


@pytest.fixture(scope="package")
def text_run(adaptd, texts):
    """What one `adaptd run --json` printed. Its predictions are in out.csv beside the tables."""
    options = [*as_options(samples.TEXT_JOB), "--out", texts[0].with_name("out.csv")]
    return json.loads(adaptd("run", *texts, *options, "--seed=7", "--json").stdout)
