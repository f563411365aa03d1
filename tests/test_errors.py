import pytest

from co2cast.errors import UserError, redacted


@pytest.mark.parametrize(
    "address",
    [
        "pg://me:SECRET@db/x",
        "pg://me@corp:SECRET@db:5432/x",
        "pg://me:a b/SECRET@x@db",
        "https://SECRET@host",
        "pg://db?password=SECRET&a=1",
        "pg://me:SECRET?SECRET#SECRET@db",
        "http://host/x.csv?SECRET==",
        "http://host/x.csv#access_token=SECRET",
        "http://host/x.csv;session=SECRET",
        "http://host:80/x.csv?sig=SECRET@SECRET&key=SECRET",
        "http://me:SECRET@host/x.csv?mail=a@b&token=SECRET",
        "x.csv?token=SECRET",
    ],
)
def test_credentials_are_masked(address):
    assert "SECRET" not in redacted(f"Cannot open {address}.")


def test_an_address_without_credentials_is_left_alone():
    assert redacted("http://host:5000/a, or mail me@example.org") == "http://host:5000/a, or mail me@example.org"


def test_an_error_keeps_all_of_an_address_but_its_secrets():
    error = UserError("'http://host:80/x.csv?token=T&v=2' lacks 'a'. Did you mean 'b'? See http://host/?T.")
    expected = "'http://host:80/x.csv?token=***&v=***' lacks 'a'. Did you mean 'b'? See http://host/?***."
    assert str(error) == redacted(expected) == expected


def test_masking_a_password_spares_the_rest_of_the_message():
    message = "Cannot open pg://me:{}@db/x. Check it, or ask admin@example.org for starter@champion."
    assert redacted(message.format("SECRET")) == message.format("***")
