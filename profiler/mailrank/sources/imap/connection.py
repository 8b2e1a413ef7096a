"""One verified, signed-in connection, and its failures in the user's terms."""

import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Self

from imapclient import IMAPClient, SocketTimeout
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError
from msgspec import Struct

from mailrank.runtime.durations import DAY
from mailrank.runtime.errors import SourceError
from mailrank.sources.contract import Account, SignInError
from mailrank.sources.imap.address import Address
from mailrank.sources.imap.pauses import begin_pause
from mailrank.sources.imap.providers import advice
from mailrank.sources.imap.refusals import NOT_CONNECTED, is_busy, one_line, pause_asked
from mailrank.sources.imap.tls import explain_failure, verifying_context
from mailrank.sources.imap.wire import HungUp, Reply, Wire

CONNECT_SECONDS = 15
# A server may think this long when it first opens a very large folder.
READ_SECONDS = 90
LOGOUT_SECONDS = 1
# Courier's UIDVALIDITY is the time at which it numbered the folder, counted from here.
COURIER_EPOCH = 1_000_000_000
CLOCK_ERROR_SECONDS = DAY


class FolderState(Struct, frozen=True):
    """What a server says of a folder. A number that it does not give is 0."""

    validity: int
    next_uid: int
    messages: int
    modseq: int

    @classmethod
    def from_items(cls, items: Mapping[bytes, int]) -> Self:
        """Read the answer to SELECT, EXAMINE or STATUS."""
        return cls(
            validity=items.get(b"UIDVALIDITY", 0),
            next_uid=items.get(b"UIDNEXT", 0),
            messages=items.get(b"EXISTS", items.get(b"MESSAGES", 0)),
            modseq=items.get(b"HIGHESTMODSEQ", 0),
        )


class Selection(Struct, frozen=True):
    mailbox: str
    writable: bool
    state: FolderState
    permanent_flags: frozenset[bytes] | None  # in lower case; None means that all are


class Connection:
    def __init__(self, account: Account, secret: str) -> None:
        self.address = Address.parse(account.address)
        self.selection: Selection | None = None
        self.is_open = False
        self._account = account
        context = verifying_context(account.ca_file)
        with self.reporting():
            self.client = IMAPClient(
                self.address.host,
                self.address.port,
                ssl=self.address.scheme == "imaps",
                ssl_context=context,
                timeout=SocketTimeout(CONNECT_SECONDS, CONNECT_SECONDS),
            )
            self.is_open = True
            self.client.folder_encode = False  # a name goes back to the server exactly as it came
            self._is_courier = b"Courier-IMAP" in self.client.welcome
            try:
                self._start(secret, context)
            except BaseException:
                self.drop()
                raise

    def offers(self, capability: str) -> bool:
        return bool(self.client.has_capability(capability))

    @property
    def message_limit(self) -> int | None:
        """The most messages that one command may touch (RFC 9738)."""
        pairs = (capability.partition(b"=") for capability in self.client.capabilities())
        return next((int(value) for name, _, value in pairs if name == b"MESSAGELIMIT" and value.isdigit()), None)

    def select(self, mailbox: str, *, writable: bool = False) -> Selection:
        """Open a folder, with EXAMINE unless `writable`. Leaving one folder for another this way expunges nothing.

        Courier saves a folder's UIDs only under SELECT, and makes up new ones for each EXAMINE until then.
        """
        self.selection = None
        answer = self.client.select_folder(mailbox, readonly=not (writable or self._is_courier))
        state = FolderState.from_items(answer)
        if not self._is_courier and abs(COURIER_EPOCH + state.validity - time.time()) < CLOCK_ERROR_SECONDS:
            self._is_courier = True  # behind a proxy, which has its own greeting
            return self.select(mailbox, writable=writable)
        flags = answer.get(b"PERMANENTFLAGS")
        kept = None if flags is None else frozenset(map(bytes.lower, flags))
        self.selection = Selection(mailbox=mailbox, writable=writable, state=state, permanent_flags=kept)
        return self.selection

    def examined(self, mailbox: str) -> Selection:
        """Open a folder for reading unless it is open already, in which case its state may be old."""
        if self.selection and self.selection.mailbox == mailbox and not self.selection.writable:
            return self.selection
        return self.select(mailbox)

    def ask(self, command: str) -> Reply:
        """Run a command, and return its reply even if it is a refusal. Only a request for a pause is raised."""
        try:
            reply = self.wire.run(command)
        except HungUp as goodbye:
            self._raise_if_throttled(goodbye)
            raise
        if not reply.ok:
            self._raise_if_throttled(reply.text)
        return reply

    def demand(self, command: str) -> Reply:
        """Run a command, and raise if the server refuses it."""
        reply = self.ask(command)
        if not reply.ok:
            raise IMAPClientError(reply.text)
        return reply

    @contextmanager
    def reporting(self, folder: str | None = None) -> Iterator[None]:
        """Turn failures into `SourceError`. After any but a refusal, the connection is out of step and is dropped."""
        server = f"{self.address.host}:{self.address.port}"
        try:
            yield
        except SourceError:
            raise
        except (OSError, IMAPClientAbortError) as error:
            self.drop()
            self._raise_if_throttled(error)
            raise SourceError(explain_failure(server, error, self._account.ca_file)) from error
        except (IMAPClientError, ValueError) as error:
            self._raise_if_throttled(error)
            if NOT_CONNECTED in str(error):
                self.drop()
                raise self._rejection(error) from error
            remedy = f" for {folder} ({one_line(error)}). If that lasts, leave the folder out with --skip."
            raise SourceError(
                f"{server} refused a request" + (remedy if folder else f" ({one_line(error)}).")
            ) from error
        except BaseException:
            self.drop()
            raise

    def close(self) -> None:
        if self.is_open:
            with suppress(OSError, IMAPClientError):
                self.client.socket().settimeout(LOGOUT_SECONDS)
                self.client.logout()
        self.drop()

    def drop(self) -> None:
        if self.is_open:
            self.is_open = False
            with suppress(OSError):
                self.client.shutdown()

    def _start(self, secret: str, context: ssl.SSLContext) -> None:
        if self.address.scheme == "imap":
            if not self.offers("STARTTLS"):
                raise SourceError(f"{self.address.host} offers no STARTTLS, so no password was sent. Try imaps://.")
            self.client.starttls(context)
        self.client.socket().settimeout(READ_SECONDS)
        self.wire = Wire(self.client)
        try:
            self._authenticate(secret)
        except LoginError as error:
            said = str(error).replace(secret, "...") if secret else str(error)
            self._raise_if_throttled(said)
            if isinstance(error.__context__, IMAPClientAbortError):
                raise ConnectionError(said) from None
            if is_busy(str(error)):
                raise SourceError(f"{self.address.host} is busy ({one_line(said)}). Try again later.") from None
            raise self._rejection(said) from None
        if self.offers("ID"):  # NetEase opens no folder for a client that has not named itself
            self.ask(f'ID ("name" "mailrank" "version" {quoted(version("mailrank"))})')
        if self.offers("CONDSTORE") and self.offers("ENABLE"):
            self.client.enable("CONDSTORE")

    def _authenticate(self, secret: str) -> None:
        """Sign in, with one attempt only, since servers count failures and lock accounts.

        LOGIN comes first, because iCloud and Exchange may announce AUTH=PLAIN and then refuse a good password.
        """
        user = self.address.user
        if self._account.oauth:
            # A rejection comes as a second challenge, which wants an empty answer.
            answers = iter([f"user={user}\1auth=Bearer {secret}\1\1"])
            self.client.sasl_login("XOAUTH2", lambda _: next(answers, ""))
        elif master := self._account.master_user:
            if not self.offers("AUTH=PLAIN"):
                raise SignInError(f"{self.address.host} offers no AUTH=PLAIN, which a master user needs. Switch it on.")
            self.client.plain_login(master, secret, authorization_identity=user)  # RFC 4616
        elif (user + secret).isascii() and secret.isprintable() and not self.offers("LOGINDISABLED"):
            self.client.login(quoted(user), secret)
        elif self.offers("AUTH=PLAIN"):  # unlike LOGIN, it carries any character
            self.client.plain_login(user, secret)
        elif self.offers("LOGINDISABLED"):
            raise SignInError(f"{self.address.host} takes no passwords. {self._advice()}")
        else:
            raise SignInError(f"{self.address.host} takes only ASCII passwords. Make an app password, or change it.")

    def _raise_if_throttled(self, said: object) -> None:
        if seconds := pause_asked(str(said)):
            self.drop()
            raise begin_pause(self.address, seconds, str(said)) from None

    def _rejection(self, said: object) -> SignInError:
        who, remedy = self.address.user, self._advice()
        if master := self._account.master_user:
            who, remedy = f"{master} on behalf of {who}", "Check the master password, and that the user exists."
        return SignInError(f"{self.address.host} rejected {who} ({one_line(said)}). {remedy}")

    def _advice(self) -> str:
        return advice(self.address.host, self.address.port, self._account.oauth)


def quoted(text: str) -> str:
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))
