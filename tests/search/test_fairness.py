import cProfile

from tilewright.search.values.fairness import watching_calls


def test_a_reference_can_be_watched_while_the_user_profiles():
    events = []
    with cProfile.Profile() as profile:
        with watching_calls(lambda frame, event, function: events.append(function)):
            sorted([])
        divmod(1, 1)
    assert sorted in events
    assert any("divmod" in str(each.code) for each in profile.getstats())
