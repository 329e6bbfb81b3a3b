"""The schema. Append a migration to change it, and never edit one that has been released."""

import re

MIGRATIONS: dict[str, str] = {}

MIGRATIONS["001_first_tables"] = """
CREATE TABLE workers (
    id TEXT PRIMARY KEY,
    slots INTEGER NOT NULL,
    seen_at DOUBLE PRECISION NOT NULL
);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    number BIGINT NOT NULL UNIQUE,
    namespace TEXT NOT NULL,
    thread TEXT NOT NULL,
    person TEXT NOT NULL,
    workspace TEXT NOT NULL,
    question TEXT NOT NULL,
    origin TEXT,
    status TEXT NOT NULL,
    foreground INTEGER NOT NULL,
    ready INTEGER NOT NULL,
    turn BIGINT NOT NULL,
    worker TEXT,
    stopping INTEGER NOT NULL DEFAULT 0,
    talked_over INTEGER NOT NULL DEFAULT 0,
    tries INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    created_at DOUBLE PRECISION NOT NULL,
    started_at DOUBLE PRECISION,
    ended_at DOUBLE PRECISION,
    error TEXT
);
CREATE INDEX jobs_by_thread ON jobs (thread, number);
CREATE INDEX jobs_by_person ON jobs (person, number);
CREATE INDEX jobs_by_namespace ON jobs (namespace, number);
CREATE INDEX jobs_by_status ON jobs (status, thread, number);

CREATE TABLE reports (
    job_id TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    report TEXT NOT NULL
);
CREATE TABLE searchable (
    job_id TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    folded TEXT NOT NULL
);
CREATE TABLE states (
    job_id TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    state TEXT NOT NULL
);
CREATE TABLE events (
    job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    event TEXT NOT NULL,
    PRIMARY KEY (job_id, position)
);
CREATE TABLE steering (
    job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (job_id, position)
);
CREATE TABLE files (
    job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    problem TEXT,
    content BYTEA NOT NULL,
    PRIMARY KEY (job_id, position)
);

CREATE TABLE memories (
    thread TEXT PRIMARY KEY,
    memory TEXT NOT NULL
);
CREATE TABLE documents (
    digest TEXT PRIMARY KEY,
    url_hash TEXT NOT NULL,
    packed BYTEA NOT NULL
);
CREATE TABLE shelves (
    thread TEXT NOT NULL,
    digest TEXT NOT NULL REFERENCES documents,
    PRIMARY KEY (thread, digest)
);
CREATE INDEX shelves_by_digest ON shelves (digest);
CREATE TABLE pages (
    url_hash TEXT PRIMARY KEY,
    stored_at DOUBLE PRECISION NOT NULL,
    size BIGINT NOT NULL,
    etag TEXT,
    last_modified TEXT,
    packed BYTEA NOT NULL
);
CREATE INDEX pages_by_age ON pages (stored_at, size);

CREATE TABLE progress (
    job_id TEXT PRIMARY KEY,
    platform TEXT NOT NULL,
    worker TEXT,
    place TEXT,
    posting INTEGER NOT NULL DEFAULT 0,
    holds_report INTEGER NOT NULL DEFAULT 1,
    message_id TEXT
);
CREATE TABLE outbox (
    key TEXT PRIMARY KEY,
    number BIGINT NOT NULL UNIQUE,
    platform TEXT NOT NULL,
    thread TEXT NOT NULL,
    worker TEXT,
    sent INTEGER NOT NULL DEFAULT 0,
    posting INTEGER NOT NULL DEFAULT 0,
    created_at DOUBLE PRECISION NOT NULL,
    letter TEXT NOT NULL
);
CREATE INDEX outbox_by_thread ON outbox (thread, number);
CREATE TABLE edits (
    workspace TEXT NOT NULL,
    made_at DOUBLE PRECISION NOT NULL
);

CREATE TABLE receipts (
    key TEXT PRIMARY KEY,
    job_id TEXT,
    created_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX receipts_by_age ON receipts (created_at);
CREATE TABLE spending (
    job_id TEXT PRIMARY KEY,
    person TEXT NOT NULL,
    workspace TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    usd DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE INDEX spending_by_person ON spending (person, created_at);
CREATE INDEX spending_by_workspace ON spending (workspace, created_at)
"""

MIGRATIONS["002_watches"] = """
CREATE TABLE baselines (
    job_id TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    baseline TEXT NOT NULL
);
CREATE TABLE watches (
    id TEXT PRIMARY KEY,
    job_id TEXT NOT NULL UNIQUE REFERENCES jobs ON DELETE CASCADE,
    person TEXT NOT NULL,
    origin TEXT,
    corpus TEXT NOT NULL,
    schedule TEXT NOT NULL,
    zone TEXT,
    created_at DOUBLE PRECISION NOT NULL,
    due_at DOUBLE PRECISION,
    check_id TEXT,
    checked_at DOUBLE PRECISION,
    outcome TEXT,
    note TEXT NOT NULL,
    shown_at DOUBLE PRECISION NOT NULL
)
"""

MIGRATIONS["003_scopes_messages_ratings"] = """
CREATE TABLE home_workspaces (workspace TEXT PRIMARY KEY);

ALTER TABLE jobs ADD COLUMN scope TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN joined INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN restarts INTEGER NOT NULL DEFAULT 0;
CREATE INDEX jobs_by_scope ON jobs (namespace, scope);
ALTER TABLE spending ADD COLUMN usd_before_restart DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE workers ADD COLUMN scope TEXT NOT NULL DEFAULT '';
ALTER TABLE workers ADD COLUMN token_hash TEXT NOT NULL DEFAULT '';

CREATE TABLE thread_memories (
    thread TEXT NOT NULL,
    scope TEXT NOT NULL,
    saved_at DOUBLE PRECISION NOT NULL,
    memory TEXT NOT NULL,
    PRIMARY KEY (thread, scope)
);
INSERT INTO thread_memories SELECT thread, '', 0, memory FROM memories;
DROP TABLE memories;

CREATE TABLE inbox (
    key TEXT PRIMARY KEY,
    platform TEXT NOT NULL,
    thread TEXT NOT NULL,
    person TEXT NOT NULL,
    number BIGINT NOT NULL,
    worker TEXT,
    message TEXT NOT NULL
);
ALTER TABLE spending ADD COLUMN is_question INTEGER NOT NULL DEFAULT 1;

CREATE TABLE ratings (
    job_id TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    person TEXT NOT NULL,
    is_good INTEGER NOT NULL,
    reason TEXT NOT NULL,
    rated_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (job_id, person)
);

ALTER TABLE jobs ADD COLUMN message_id TEXT NOT NULL DEFAULT '';
CREATE INDEX jobs_by_message ON jobs (message_id);
CREATE TABLE remarks (
    job_id TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    message_id TEXT NOT NULL,
    PRIMARY KEY (job_id, message_id)
);
CREATE INDEX remarks_by_message ON remarks (message_id);
CREATE TABLE forgettings (
    key TEXT PRIMARY KEY,
    asked_at DOUBLE PRECISION NOT NULL
);
ALTER TABLE files ADD COLUMN posted_in TEXT NOT NULL DEFAULT '';
ALTER TABLE progress ADD COLUMN question_deleted INTEGER NOT NULL DEFAULT 0
"""

MIGRATIONS["004_team_knowledge"] = """
CREATE TABLE history_platforms (
    platform TEXT PRIMARY KEY,
    checked_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    worker TEXT
);
CREATE TABLE history_channels (
    id TEXT PRIMARY KEY,
    platform TEXT NOT NULL,
    workspace TEXT NOT NULL,
    name TEXT NOT NULL,
    is_public INTEGER NOT NULL,
    is_readable INTEGER NOT NULL,
    is_complete INTEGER NOT NULL DEFAULT 0,
    size BIGINT NOT NULL DEFAULT 0,
    due_at DOUBLE PRECISION NOT NULL
);
CREATE TABLE history_passes (
    channel TEXT NOT NULL,
    began_at DOUBLE PRECISION NOT NULL,
    advanced_at DOUBLE PRECISION NOT NULL DEFAULT 0,
    cursor TEXT NOT NULL DEFAULT '',
    reached DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (channel, began_at)
);
CREATE TABLE history_messages (
    number BIGINT PRIMARY KEY,
    channel TEXT NOT NULL,
    message_id TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL,
    url TEXT NOT NULL,
    address TEXT NOT NULL,
    author TEXT NOT NULL,
    author_id TEXT NOT NULL,
    said_at DOUBLE PRECISION NOT NULL,
    edited_at DOUBLE PRECISION NOT NULL,
    seen_at DOUBLE PRECISION NOT NULL,
    state TEXT NOT NULL,
    text TEXT NOT NULL,
    terms TEXT NOT NULL
);
CREATE INDEX history_by_channel ON history_messages (channel, number);
CREATE INDEX history_by_thread ON history_messages (channel, thread, number);
CREATE INDEX history_by_address ON history_messages (address);
CREATE INDEX history_by_author ON history_messages (author_id);
CREATE INDEX history_to_purge ON history_messages (state) WHERE state = 'erased';
CREATE TABLE history_postings (
    term TEXT NOT NULL,
    number BIGINT NOT NULL,
    channel TEXT NOT NULL,
    PRIMARY KEY (term, number, channel)
);
CREATE TABLE history_changes (
    key TEXT PRIMARY KEY,
    noted_at DOUBLE PRECISION NOT NULL,
    edited_at DOUBLE PRECISION NOT NULL
);
CREATE TABLE history_shown (
    shown_in TEXT NOT NULL,
    message_id TEXT NOT NULL,
    channel TEXT NOT NULL,
    thread TEXT NOT NULL,
    url TEXT NOT NULL,
    author_id TEXT NOT NULL,
    said_at DOUBLE PRECISION NOT NULL,
    edited_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (shown_in, message_id)
);
CREATE INDEX history_shown_by_message ON history_shown (message_id);
ALTER TABLE outbox ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

CREATE TABLE corrections (
    workspace TEXT NOT NULL,
    number INTEGER NOT NULL,
    audience TEXT NOT NULL,
    person TEXT NOT NULL,
    author TEXT NOT NULL,
    text TEXT NOT NULL,
    url TEXT NOT NULL,
    message_id TEXT NOT NULL,
    thread TEXT NOT NULL,
    about_job TEXT REFERENCES jobs (id) ON DELETE SET NULL,
    about_audience TEXT NOT NULL,
    said_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (workspace, number)
);
CREATE INDEX corrections_by_audience ON corrections (audience);
CREATE INDEX corrections_by_message ON corrections (message_id);
CREATE INDEX corrections_by_job ON corrections (about_job);
CREATE TABLE correction_numbers (
    workspace TEXT PRIMARY KEY,
    number INTEGER NOT NULL
);
CREATE TABLE correction_uses (
    job_id TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    workspace TEXT NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (job_id, number)
);
CREATE TABLE lead_terms (
    job_id TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    term TEXT NOT NULL,
    audience TEXT NOT NULL,
    added_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (job_id, term)
);
CREATE INDEX lead_terms_by_term ON lead_terms (term, audience, added_at);

CREATE TABLE channel_settings (
    channel TEXT PRIMARY KEY,
    settings TEXT NOT NULL
)
"""

MIGRATIONS["005_exports_and_sessions"] = """
CREATE TABLE sessions (
    digest TEXT PRIMARY KEY,
    token_hash TEXT NOT NULL,
    expires_at DOUBLE PRECISION NOT NULL
);

CREATE TABLE outcomes (
    job_id TEXT PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
    day INTEGER NOT NULL,
    surface TEXT NOT NULL,
    public_in TEXT NOT NULL,
    seconds DOUBLE PRECISION,
    usd DOUBLE PRECISION NOT NULL,
    unpriced INTEGER NOT NULL,
    failure TEXT NOT NULL,
    unanswered INTEGER NOT NULL
);
CREATE INDEX outcomes_by_day ON outcomes (day)
"""


def tables() -> dict[str, str]:
    """Each table with its first column. A table comes after those that it refers to."""
    schema = "".join(MIGRATIONS.values())
    dropped = re.findall(r"DROP TABLE (\w+)", schema)
    created = re.findall(r"CREATE TABLE (\w+) \(\s*(\w+)", schema)
    return {table: column for table, column in created if table not in dropped}


def statements(name: str) -> list[str]:
    return MIGRATIONS[name].split(";")
