import pytest

from co2cast.errors import redacted


@pytest.mark.parametrize(
    "address",
    [
        "pg://me:SECRET@db/x",
        "pg://me@corp:SECRET@db:5432/x",
        "pg://me:a b/SECRET@x@db",
        "https://SECRET@host",
        "pg://db?password=SECRET&a=1",
    ],
)
def test_credentials_are_masked(address):
    assert "SECRET" not in redacted(f"Cannot open {address}.")


def test_an_address_without_credentials_is_left_alone():
    assert redacted("http://host:5000/a, or mail me@example.org") == "http://host:5000/a, or mail me@example.org"
