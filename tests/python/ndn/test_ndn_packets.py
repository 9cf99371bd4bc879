"""The signer, the validator and the three roles, on packets built here byte by byte."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import hashweave as hw
from hashweave import ibas, ndn
from ndn import encoding, security
from test_ibas_specification import Oracle, dated_w

ALICE, GOVERNMENT, TOPIC = "/wonderland/Alice", "/moderators/Government", "safetyConfirmation"
ANSWER = f"{GOVERNMENT}/{TOPIC}{ALICE}"


def tlv(kind, *values):
    value = b"".join(values)
    return (
        bytes([kind]) + (bytes([len(value)]) if len(value) < 253 else b"\xfd" + len(value).to_bytes(2, "big")) + value
    )


def name(uri):
    return tlv(7, *(tlv(8, part.encode()) for part in uri.split("/")[1:]))


def fields(body=b"safe", sender=ALICE, ms=5):
    return tlv(129, name(sender)) + tlv(131, ms.to_bytes(8, "big")) + tlv(133, body)


def approval(ms=6, moderator=GOVERNMENT):
    return tlv(135, name(moderator)) + tlv(137, ms.to_bytes(8, "big"))


def portion(uri, content, kind=240, meta_info=b"\x19\x02\x03\xe8"):
    return name(uri) + tlv(20, meta_info) + tlv(21, content) + tlv(22, tlv(27, bytes([kind])))


def data(signed_portion, signature):
    return tlv(6, signed_portion, tlv(23, signature))


class Service(Oracle):
    def __init__(self, folder, **options):
        super().__init__(folder)
        self.alice = self.master.extract(ndn.identity(ALICE), folder / "alice")
        self.government = self.master.extract(ndn.identity(GOVERNMENT), folder / "government")
        self.asked, self.banned = [], b"rumour"
        self.restart(**options)

    def restart(self, **options):
        self.publisher = ndn.Publisher(ibas.UserKey(self.folder / "alice"), TOPIC, **options)
        self.moderator = ndn.Moderator(ibas.UserKey(self.folder / "government"), TOPIC, self.approve, **options)
        self.subscriber = ndn.Subscriber(self.public_key, GOVERNMENT, TOPIC, **options)

    def approve(self, message):
        self.asked.append(message)
        return message.body != self.banned

    def answer(self, body=b"safe"):
        return self.moderator.moderate(self.publisher.publish(body))

    def signed_by(self, signer, signed_portion, w=None):
        return data(signed_portion, self.sign([(name(signer), signed_portion)], w))

    def signed_by_both(self, first, second):
        return data(second, self.sign([(name(ALICE), first), (name(GOVERNMENT), second)]))

    def validates(self, packet, **options):
        packet_name, _, _, pointers = encoding.parse_data(packet)
        return ndn.Validator(self.public_key, **options).accepts(packet_name, pointers)


@pytest.fixture
def service(tmp_path):
    return Service(tmp_path)


@pytest.mark.parametrize("body", [b"", b"From: /wonderland/Queen\n" + approval(), b"x" * 8000], ids=len)
def test_packets_have_the_documented_bytes(service, body):
    service.publisher.publish(b"an earlier one")
    published = service.publisher.publish(body)
    moderated = service.moderator.moderate(published)
    message = service.subscriber.verify(moderated)
    first = portion(f"{ALICE}/{TOPIC}/2", fields(body, ms=message.published_ms))
    second = portion(f"{ANSWER}/2/1", fields(body, ms=message.published_ms) + approval(message.accepted_ms))
    assert (published, moderated) == (data(first, published[-168:]), data(second, moderated[-168:]))
    assert service.equation_holds(moderated[-168:], [(name(ALICE), first), (name(GOVERNMENT), second)])
    assert (message.name, message.body, message.w) == (f"{ANSWER}/2/1", body, published[-168:-144])
    assert [asked.name for asked in service.asked] == [f"{ALICE}/{TOPIC}/2"]
    assert service.validates(published)


def test_names_may_hold_any_bytes(service, tmp_path):
    key = service.master.extract(ndn.identity(["東京", "a/b%3Dc d"]), tmp_path / "key")
    packet = ndn.Publisher(key, f"/{TOPIC}").publish(b"safe", freshness_ms=70_000)
    message = service.subscriber.verify(service.moderator.moderate(packet))
    assert (message.publisher, message.freshness_ms) == ("/%E6%9D%B1%E4%BA%AC/a%2Fb%3Dc%20d", 70_000)


def test_g1_moderator_refuses_a_second_message_under_one_w(service):
    w = dated_w()
    one, two = (service.signed_by(ALICE, portion(f"{ALICE}/{TOPIC}/1", fields(body)), w) for body in (b"1", b"2"))
    service.moderator.moderate(one)
    service.restart()
    with pytest.raises(ibas.ReuseError):
        service.moderator.moderate(two)


def test_g2_same_message_gets_the_same_bytes_whatever_its_signature(service):
    packet = service.publisher.publish(b"safe")
    answer = service.moderator.moderate(packet)
    service.restart()
    assert service.publisher.packet() == packet
    assert service.moderator.moderate(packet[:-168] + service.rerandomised(packet[-168:], name(ALICE))) == answer
    assert len(service.asked) == 1
    replay = answer[:-168] + service.rerandomised(answer[-168:], name(ALICE))
    assert service.subscriber.verify(replay) == service.subscriber.verify(answer)


def test_refusal_is_signed_and_repeated_but_not_final(service):
    refusal = service.answer(b"rumour")
    unsigned = name(f"{ANSWER}/1/1") + tlv(20, b"\x18\x01\x03\x19\x02\x03\xe8") + tlv(22, tlv(27, b"\xf0"))
    assert refusal == data(unsigned, refusal[-168:]) == service.moderator.moderate(service.publisher.packet())
    with pytest.raises(ndn.RefusedError, match=f"refused message 1 of {ALICE}"):
        service.subscriber.verify(refusal)
    with pytest.raises(ibas.SignatureError):
        service.subscriber.verify(service.signed_by(ALICE, unsigned))
    service.banned = None
    assert service.subscriber.verify(service.moderator.moderate(service.publisher.packet())).body == b"rumour"


def test_g2_refusals_at_one_moment_are_the_same(service, monkeypatch):
    packet, together, issue = service.publisher.publish(b"rumour"), threading.Barrier(2), ibas.UserKey.issue

    def issue_together(*arguments, **options):
        together.wait(60)
        return issue(*arguments, **options)

    monkeypatch.setattr(ibas.UserKey, "issue", issue_together)
    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(service.moderator.moderate, [packet] * 2))) == 1


def changes(packet):
    for index in range(len(packet)):
        for bit in 0x01, 0x80:
            yield packet[:index] + bytes([packet[index] ^ bit]) + packet[index + 1 :]
        yield packet[:index]
    yield packet + b"\0"


@pytest.mark.parametrize("body", [b"safe", b"rumour"])
def test_g5_subscriber_fails_on_a_change_to_any_byte(service, body):
    for changed in changes(service.answer(body)):
        with pytest.raises(hw.InputError) as caught:
            service.subscriber.verify(changed)
        assert not isinstance(caught.value, ndn.RefusedError)


def test_g5_moderator_fails_on_a_change_to_any_byte(service):
    for changed in changes(service.publisher.publish(b"safe")):
        with pytest.raises(hw.InputError):
            service.moderator.moderate(changed)
    assert not service.asked


def test_g5_validator_fails_on_a_change_to_any_signed_byte(service):
    packet = bytes(encoding.make_data(f"{ALICE}/v=1", encoding.MetaInfo(), b"content", ndn.Signer(service.alice)))
    packet_name, _, _, pointers = encoding.parse_data(packet)
    assert service.validates(packet)
    for changed in changes(b"".join(pointers.signature_covered_part)):
        pointers.signature_covered_part = [changed]
        assert not ndn.Validator(service.public_key).accepts(packet_name, pointers)


@pytest.mark.parametrize("kind", [0, 4, 200, 241])
def test_g6_other_types_are_rejected_even_if_truly_signed(service, kind):
    first = portion(f"{ALICE}/{TOPIC}/1", fields(), kind)
    assert not service.validates(service.signed_by(ALICE, first))
    with pytest.raises(ibas.SignatureError, match=f"signature type {kind}, not 240"):
        service.moderator.moderate(service.signed_by(ALICE, first))
    with pytest.raises(ibas.SignatureError, match=f"signature type {kind}, not 240"):
        service.subscriber.verify(service.signed_by_both(first, portion(f"{ANSWER}/1/1", fields() + approval(), kind)))


@pytest.mark.parametrize(
    "signer", [security.DigestSha256Signer(), security.HmacSha256Signer("/key", b"key"), security.NullSigner(), None]
)
def test_g6_validator_does_not_follow_the_packets_claim(service, signer):
    assert not service.validates(encoding.make_data(f"{ALICE}/x", encoding.MetaInfo(), b"", signer))


def test_g6_type_can_be_chosen_among_the_unassigned(tmp_path):
    service = Service(tmp_path, signature_type=201)
    assert service.subscriber.verify(service.answer()).body == b"safe"
    packet = encoding.make_data(ALICE, encoding.MetaInfo(), b"", ndn.Signer(service.alice, signature_type=201))
    assert service.validates(packet, signature_type=201)
    assert not service.validates(packet)
    for kind in 0, 4, 200, 256:
        with pytest.raises(hw.InputError, match="201 to 255"):
            ndn.Validator(service.public_key, signature_type=kind)


def test_g7_both_must_have_signed(service):
    first, second = portion(f"{ALICE}/{TOPIC}/1", fields()), portion(f"{ANSWER}/1/1", fields() + approval())
    assert service.subscriber.verify(service.signed_by_both(first, second)).accepted_ms == 6
    for signed in [(ALICE, first)], [(ALICE, second)], [(GOVERNMENT, second)], [(ALICE, first), ("/a/b", second)]:
        with pytest.raises(ibas.SignatureError):
            service.subscriber.verify(data(second, service.sign([(name(who), what) for who, what in signed])))
    assert not service.validates(service.signed_by(ALICE, second))
    with pytest.raises(ibas.SignatureError):
        service.subscriber.verify(service.signed_by_both(first, portion(f"{ANSWER}/1/1", fields(b"edit") + approval())))


def test_only_the_chosen_moderator_and_topic_count(service):
    answer = service.answer()
    for moderator, topic in ("/moderators/Other", TOPIC), (GOVERNMENT, "news"):
        with pytest.raises(hw.InputError, match=f"not under {moderator}/{topic}"):
            ndn.Subscriber(service.public_key, moderator, topic).verify(answer)
    with pytest.raises(hw.InputError, match="not on the topic"):
        service.moderator.moderate(ndn.Publisher(service.alice, "news").publish(b""))


@pytest.mark.parametrize(
    "odd",
    [
        portion(f"{ALICE}/{TOPIC}/1", fields(sender="/wonderland/Queen")),
        portion(f"{ALICE}/{TOPIC}/1", fields() + approval()),
        portion(f"{ALICE}/{TOPIC}/1", fields() + tlv(200, b"unknown")),
        portion(f"{ALICE}/{TOPIC}/1", b""),
        portion(f"{ALICE}/{TOPIC}/1", fields(), meta_info=b"\x19\x04\0\0\x03\xe8"),
        portion(f"{ALICE}/{TOPIC}/01", fields()),
        portion(f"{ALICE}/{TOPIC}/{2**63}", fields()),
        portion(f"{ALICE}/{TOPIC}/1/2", fields()),
        portion(f"{ALICE}/{TOPIC}/1", fields(bytes(8500))),
    ],
    ids=range(9),
)
def test_moderator_signs_nothing_that_a_subscriber_could_not_get_or_rebuild(service, odd):
    packet = service.signed_by(ALICE, odd)
    assert service.validates(packet)
    with pytest.raises(hw.InputError, match=r"format|sequence number|4 components|forwarders take 8800"):
        service.moderator.moderate(packet)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda s: ndn.identity("/Alice"), "two name components"),
        (lambda s: ndn.identity("/a/seq=1"), "typed"),
        (lambda s: ndn.identity(None), "not an NDN name"),
        (lambda s: ndn.Publisher(s.alice, "a/b"), "one name component"),
        (lambda s: ndn.Publisher(s.master.extract(b"plain", s.folder / "key"), TOPIC), "ndn.identity"),
        (lambda s: ndn.Subscriber(bytes(s.public_key), GOVERNMENT, TOPIC), "of type PublicKey"),
        (lambda s: ndn.Moderator(s.government, TOPIC, True), "must be a function"),
        (lambda s: ndn.Moderator(s.government, TOPIC, lambda _: "no").moderate(s.publisher.publish(b"")), "type bool"),
        (lambda s: s.publisher.publish("text"), "must be bytes"),
        (lambda s: s.publisher.publish(bytes(8001)), "at most 8000"),
        (lambda s: s.publisher.publish(b"", freshness_ms=0), "positive"),
        (lambda s: encoding.make_data(ANSWER, encoding.MetaInfo(), b"", ndn.Signer(s.alice)), f"under {ALICE}"),
        (lambda s: encoding.make_interest(ALICE, encoding.InterestParam(), b"", ndn.Signer(s.alice)), "only Data"),
    ],
)
def test_bad_arguments(service, call, cause):
    with pytest.raises(hw.InputError, match=cause):
        call(service)
