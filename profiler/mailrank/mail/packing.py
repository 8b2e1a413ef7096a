"""Messages as the store holds them: MessagePack, with the text compressed."""

from collections.abc import Iterable, Sequence
from zlib import crc32

import msgspec
import zstandard

from mailrank.mail.message import Body, Cue, Envelope, Message
from mailrank.runtime.columns import by_column

ZSTD_LEVEL = 1  # level -1 would save 6 µs a message, and cost 320 bytes

pack_envelope = msgspec.msgpack.encode
unpack_envelope = msgspec.msgpack.Decoder(Envelope).decode
_decode_body = msgspec.msgpack.Decoder(Body).decode
_DAMAGED = int(Cue.DAMAGED)


class PackedMessage(msgspec.Struct, frozen=True, gc=False):
    key: str
    message_id: str
    arrival: int | None  # None if nothing shows when it came
    received: int | None
    digest: int  # of the envelope and the body
    damaged: bool
    envelope: bytes
    body: bytes


def pack_messages(messages: Sequence[Message], arrivals: Sequence[int | None]) -> list[PackedMessage]:
    envelopes = [pack_envelope(message.envelope) for message in messages]
    bodies = pack_bodies(message.body for message in messages)
    return by_column(
        PackedMessage,
        key=[message.key for message in messages],
        message_id=[message.envelope.message_id for message in messages],
        arrival=arrivals,
        received=[message.received for message in messages],
        digest=map(crc32, bodies, map(crc32, envelopes)),
        damaged=[message.envelope.cues & _DAMAGED > 0 for message in messages],
        envelope=envelopes,
        body=bodies,
    )


def pack_bodies(bodies: Iterable[Body]) -> list[bytes]:
    compress = zstandard.ZstdCompressor(level=ZSTD_LEVEL).compress
    return [compress(msgspec.msgpack.encode(body)) for body in bodies]


def unpack_bodies(packed: Iterable[bytes]) -> list[Body]:
    decompress = zstandard.ZstdDecompressor().decompress
    return [_decode_body(decompress(body)) for body in packed]
