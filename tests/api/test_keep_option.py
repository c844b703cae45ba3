"""The API's `keep` option."""

ROUNDED = "email,name\nana@example.com,4.00638E+12\n"


def test_a_doubt_blocks_its_row_until_the_request_keeps_it(sqlite_api):
    sqlite_api.stage(ROUNDED)
    sqlite_api.stage(ROUNDED, keep="name=lost_digits")
    assert sqlite_api.get("/1").json["counts"]["valid"] == 0
    assert sqlite_api.get("/2").json["counts"]["valid"] == 1
