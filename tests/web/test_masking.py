import pytest

from asyncjobs._base.masking import MASK, masked


@pytest.mark.parametrize(
    "name",
    [
        "password",
        "db_passwd",
        "accessToken",
        "SECRET_KEY",
        "X-Api-Key",
        "apikey",
        "auth",
        "userPin",
    ],
)
def test_a_secret_name_is_masked_at_any_depth(name):
    args = {name: {"a": 1}, "outer": [{"inner": {name: "s"}}], "headers": [[name, "s"]]}
    assert masked(args) == {
        name: MASK,
        "outer": [{"inner": {name: MASK}}],
        "headers": [[name, MASK]],
    }
    assert args[name] == {"a": 1}


def test_other_names_are_left_alone():
    args = {
        "author": "a",
        "shipping": [1, "b"],
        "passenger": None,
        "key": "k",
        "url": "http://h:80/",
    }
    assert masked(args) == args


def test_secrets_in_urls_are_masked():
    assert masked({"db": "postgresql://me:p@ss@host/db?sslmode=require&access_token=t#top"}) == {
        "db": f"postgresql://me:{MASK}@host/db?sslmode=require&access_token={MASK}#top"
    }
