import re
import tomllib

import pytest

from tagtide.settings import Settings, load_settings
from tagtide_core.errors import SettingsError
from tests.support.needs import ROOT


def test_flags_beat_variables_and_variables_beat_the_file(tmp_path, monkeypatch):
    (tmp_path / "t.toml").write_text("[model]\ntop = 3\nneighbors = 4\nalpha = 1\n")
    monkeypatch.setenv("TAGTIDE_MODEL__TOP", "5")
    monkeypatch.setenv("TAGTIDE_MODEL__NEIGHBORS", "6")
    model = load_settings(tmp_path / "t.toml", model={"top": 7, "alpha": None}).model
    assert (model.top, model.neighbors, model.alpha, model.beta) == (7, 6, 1, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[model]\nalpha = 2", "model.alpha: .*less than or equal to 1"),
        ("[model]\nbeta = 0", "model.beta: .*greater than 0"),
        ("[model]\ntau = nan", "model.tau"),
        ("[model]\nneighbours = 5", "model.neighbours"),
        ("[modle]\ntop = 5", "modle"),
        ("[model.relation]\nmutual = 0.5", "model.relation: .*sum to 1, not 1.25"),
        ("[model\n", r"t\.toml: .*line 1"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "t.toml").write_text(text)
    with pytest.raises(SettingsError, match=message):
        load_settings(tmp_path / "t.toml")


@pytest.mark.parametrize("name", ["TAGTIDE_MODEL_TOP", "TAGTIDE_TOP", "TAGTIDE_HTTP_TOKEN"])
def test_a_variable_that_would_be_ignored_is_refused_with_its_right_name(monkeypatch, name):
    monkeypatch.setenv(name, "5")
    with pytest.raises(SettingsError, match=rf"{name} .*TAGTIDE_(MODEL__TOP|HTTP__TOKEN)"):
        load_settings()


def test_the_variables_that_kubernetes_adds_for_a_service_are_ignored(monkeypatch):
    monkeypatch.setenv("TAGTIDE_PORT", "tcp://127.0.0.1:80")
    monkeypatch.setenv("TAGTIDE_HTTP_PORT", "tcp://127.0.0.1:80")
    monkeypatch.setenv("TAGTIDE_SERVICE_HOST", "127.0.0.1")
    assert load_settings().http.host == "127.0.0.1"


def test_the_docs_give_every_key_and_its_true_default():
    page = (ROOT / "docs/settings.md").read_text()
    for section, values in Settings.model_construct():
        table = page.split(f"## `[{section}]`")[1].split("\n## ")[0]
        rows = [line.split("|")[1:3] for line in table.splitlines() if line.startswith("| `")]
        stated = {key: default for keys, default in rows for key in re.findall(r"`(\w+)`", keys)}
        assert stated.keys() == dict(values).keys()
        for key, value in values:
            if isinstance(value, str | int | float):
                assert tomllib.loads(f"it = {stated[key].strip(' `')}")["it"] == value
