"""The SQLite files of a ROS 2 bag, read in the order written, as far as the file goes."""

import sqlite3
from contextlib import closing
from pathlib import Path

from realgap.errors import InputError
from realgap.logs.readers.bag import Bag, Stream
from realgap.logs.readers.formats import cause
from realgap.logs.readers.ros_types import Channel


def messages(path: Path, bag: Bag) -> Stream:
    # A recorder that was killed leaves its last messages in a journal, which `immutable` ignores.
    journal = path.with_name(f"{path.name}-wal")
    mode = "mode=ro" if journal.exists() and journal.stat().st_size else "immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        # Without this, SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        database.execute("PRAGMA trusted_schema = OFF")
        channels = {n: channel for n, channel in _channels(database).items() if bag.wants(channel)}
        missing = _missing_bytes(database, path) if mode == "immutable=1" else 0
        query = (
            "SELECT topic_id, timestamp, data FROM messages NOT INDEXED "
            f"WHERE topic_id IN ({','.join('?' * len(channels))})"
        )
        held, count, reason = None, 0, f"its last {missing:,} bytes are missing" if missing else ""
        try:
            for number, arrival, raw in database.execute(query, list(channels)):
                if type(arrival) is not int or type(raw) is not bytes or number not in channels:
                    raise sqlite3.DatabaseError("a row is not a message")
                if held:
                    yield held
                    count += 1
                held = (channels[number], arrival, raw)
        except sqlite3.DatabaseError as error:
            reason = reason or cause(error)
        if reason:  # The message at the cut may end in zeros that were never written.
            bag.contents.warnings.append(
                f"{path.name} is cut short or damaged ({reason}); "
                f"the messages after the {count:,} that were read are lost."
            )
        elif held:
            yield held


def _channels(database: sqlite3.Connection) -> dict[int, Channel]:
    # Only true tables are queried: a view would be the file's own SQL, run by us.
    listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
    tables = {name for (name,) in database.execute(listing)}
    if not {"topics", "messages"} <= tables:
        raise InputError("this SQLite file is not a ROS 2 bag: it lacks `topics` and `messages`.")
    definitions = {}
    if "message_definitions" in tables:
        query = "SELECT topic_type, encoded_message_definition, encoding FROM message_definitions"
        definitions = {row[0]: (row[1], row[2] == "ros2idl") for row in database.execute(query)}
    topics = database.execute("SELECT id, name, type, serialization_format FROM topics")
    return {
        number: Channel(name, type_, encoding, *definitions.get(type_, ("", False)))
        for number, name, type_, encoding in topics
    }


def _missing_bytes(database: sqlite3.Connection, path: Path) -> int:
    (page,) = database.execute("PRAGMA page_size").fetchone()
    with path.open("rb") as file:
        pages = int.from_bytes(file.read(32)[28:])
    return max(0, page * pages - path.stat().st_size)
