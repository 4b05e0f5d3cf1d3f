"""What the containers get from `.env`, as compose itself works it out."""

import json
import os
import subprocess
from pathlib import Path

import psycopg
import pytest
import sqlalchemy
from psycopg import sql

from adaptd.config.settings import PREFIX, Settings
from adaptd.store.database import Database
from tests.client.manual import ROOT
from tests.harness.processes import free_port
from tests.harness.servers import Postgres, program
from tests.harness.stack import ADAPTD
from tests.packaging.conftest import call

GPU, S3 = "compose.gpu.yaml", "compose.s3.yaml"


@pytest.fixture
def services(tmp_path):
    def resolve(*overrides, **variables):
        lines = [f"{name}='{value}'\n" for name, value in variables.items()]
        (tmp_path / ".env").write_text("".join(lines))
        files = [f"--file={ROOT / name}" for name in ("docker-compose.yml", *overrides)]
        command = [program("docker-compose"), f"--project-directory={tmp_path}", *files]
        printed = call(*command, "config", "--format=json", cwd=tmp_path)
        return json.loads(printed.replace("$$", "$"))["services"]

    return resolve


@pytest.mark.parametrize("overrides", [(), (GPU, S3)])
def test_every_setting_in_dot_env_reaches_the_api_and_the_worker(services, overrides):
    chosen = {f"{PREFIX}{name.upper()}": f"my-{name}" for name in Settings.model_fields}
    chosen |= {"ADAPTD_HOST": "0.0.0.0", "ADAPTD_PORT": "9000"}
    found = services(*overrides, **chosen)
    for role in ("api", "worker"):
        assert chosen.items() <= found[role]["environment"].items()
    [port] = found["api"]["ports"]
    assert (port["host_ip"], port["published"], port["target"]) == ("0.0.0.0", "9000", 8000)


def test_by_default_only_the_api_is_published_and_on_loopback(services):
    ports = [port for service in services(GPU, S3).values() for port in service.get("ports", [])]
    assert [(port["host_ip"], port["published"]) for port in ports] == [("127.0.0.1", "8000")]


def test_a_port_published_beyond_loopback_needs_a_key(services, tmp_path):
    def start(api, *command):
        variables = {name: value for name, value in api["environment"].items() if value}
        variables |= {"PATH": f"{ADAPTD.parent}:{os.environ['PATH']}"}
        variables |= {"ADAPTD_DATA_DIR": str(tmp_path), "ADAPTD_DATABASE_URL": ""}
        command = [*api["entrypoint"], *command]
        return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)

    assert start(services()["api"], "printenv", "ADAPTD_ALLOW_OPEN_BIND").stdout == "true\n"
    api = services(ADAPTD_HOST="0.0.0.0")["api"]
    assert start(api, "printenv", "ADAPTD_ALLOW_OPEN_BIND").stdout == ""
    assert "Set ADAPTD_API_KEY" in start(api, *api["command"], "--port", str(free_port())).stderr


def test_the_gpu_file_builds_for_cuda_and_insists_on_it(services):
    plain, gpu = services(), services(GPU)
    for role in ("api", "worker"):
        assert "ADAPTD_DEVICE" not in plain[role]["environment"]
        assert gpu[role]["environment"]["ADAPTD_DEVICE"] == "cuda"
        assert gpu[role]["build"]["args"] == {"TORCH_INDEX": "https://pypi.org/simple"}


def test_a_password_that_would_break_a_url_opens_the_database(services, tmp_path, monkeypatch):
    password = "p@ss/w:rd#%41$x"
    found = services(POSTGRES_PASSWORD=password)
    assert found["postgres"]["environment"]["POSTGRES_PASSWORD"] == password
    variables = found["worker"]["environment"]
    with Postgres(tmp_path) as server:
        with psycopg.connect(server.url, autocommit=True) as admin:
            admin.execute("CREATE DATABASE adaptd")
            admin.execute(sql.SQL("ALTER ROLE adaptd PASSWORD {}").format(password))
            [rules] = admin.execute("SHOW hba_file").fetchone()
        Path(rules).write_text("host adaptd all all scram-sha-256\nhost all all all trust\n")
        server.stop()
        server.start()
        address = f"127.0.0.1:{sqlalchemy.make_url(server.url).port}"
        url = variables["ADAPTD_DATABASE_URL"].replace("postgres:5432", address)
        database = Database(Settings(data_dir=tmp_path, database_url=url))
        with pytest.raises(sqlalchemy.exc.OperationalError, match="password"):
            database.engine.connect()
        monkeypatch.setenv("PGPASSWORD", variables["PGPASSWORD"])
        with database.engine.connect() as connection:
            assert connection.exec_driver_sql("SELECT current_user").scalar() == "adaptd"
        database.close()
