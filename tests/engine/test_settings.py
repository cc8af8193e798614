import pytest

from rejoinder.errors import InputError
from rejoinder.settings import Settings


def test_flags_win_over_variables_and_empty_values_are_unset(monkeypatch):
    variables = {
        "AUTH_TOKEN": "old",
        "JWT_METHOD": "",
        "CORS": "a, b",
        "INSPECTOR": "True",
        "LEASE_WAIT": "0",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"REJOINDER_{name}", value)
    monkeypatch.setenv("MAX_NUMBER_OF_PREDICTIONS", " 20 ")

    settings = Settings.load(auth_token="hidden", cors=[], inspector=None)

    assert settings == Settings(
        auth_token="hidden", cors=("a", "b"), inspector=True, lease_wait=0, max_predictions=20
    )
    assert "hidden" not in repr(settings)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("MAX_NUMBER_OF_PREDICTIONS", "0"),
        ("REJOINDER_HISTORY_EVENTS", "1.5"),
        ("REJOINDER_MAX_BODY_BYTES", "4MB"),
        ("REJOINDER_MAX_BODY_BYTES", "inf"),
        ("REJOINDER_ACTION_TIMEOUT", "0"),
        ("REJOINDER_LEASE_WAIT", "nan"),
        ("REJOINDER_INSPECTOR", "maybe"),
    ],
)
def test_a_bad_value_is_refused_under_its_variables_name(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=f"^{variable} must be"):
        Settings.load()


def test_a_token_must_be_text():
    with pytest.raises(InputError):
        Settings.load(auth_token=False)


def test_a_misspelt_variable_is_pointed_out(monkeypatch, caplog):
    monkeypatch.setenv("REJOINDER_ACTION_TIMOUT", "5")
    monkeypatch.setenv("REJOINDER_MODEL", "models")
    Settings.load()
    assert caplog.messages == [
        "The variable REJOINDER_ACTION_TIMOUT is ignored. Did you mean REJOINDER_ACTION_TIMEOUT?"
    ]
