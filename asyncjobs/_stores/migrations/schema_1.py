"""Schema 1."""

# Times are microseconds since 1970, in UTC. Each partial index holds only the rows that its
# question is about, so that finished work costs the running work nothing.
SCRIPT = """
CREATE TABLE asyncjobs_meta (name {text} PRIMARY KEY, value {int} NOT NULL);

CREATE TABLE asyncjobs_nodes (
    id {int} PRIMARY KEY,
    token {int} NOT NULL,
    root {int},
    parent {int},
    position {int} NOT NULL,
    status {text} NOT NULL,
    stage {int} NOT NULL,
    line {text},
    due {int},
    worker {int},
    claim {int} NOT NULL,
    ordinal {int},
    kind {text} NOT NULL,
    name {text} NOT NULL,
    queue {text} NOT NULL,
    priority {int} NOT NULL,
    created_at {int} NOT NULL,
    started_at {int},
    finished_at {int},
    key {text},
    twin {text},
    state {text} NOT NULL,
    spec {text} NOT NULL,
    args {text},
    result {text},
    checkpoint {text}
);
CREATE INDEX asyncjobs_children ON asyncjobs_nodes (parent, position) WHERE parent IS NOT NULL;
CREATE INDEX asyncjobs_ended ON asyncjobs_nodes (parent, ordinal) WHERE ordinal IS NOT NULL;
CREATE INDEX asyncjobs_lines ON asyncjobs_nodes (line, priority DESC, id) WHERE line IS NOT NULL;
CREATE INDEX asyncjobs_timers ON asyncjobs_nodes (due) WHERE due IS NOT NULL;
CREATE INDEX asyncjobs_claims ON asyncjobs_nodes (root, worker) WHERE worker IS NOT NULL;
CREATE INDEX asyncjobs_roots ON asyncjobs_nodes (status, id, name, queue)
    WHERE parent IS NULL AND worker IS NULL;
CREATE INDEX asyncjobs_failed ON asyncjobs_nodes (root, id, name)
    WHERE status = 'failed' AND kind = 'job';
CREATE UNIQUE INDEX asyncjobs_keys ON asyncjobs_nodes (key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX asyncjobs_twins ON asyncjobs_nodes (twin) WHERE twin IS NOT NULL;

CREATE TABLE asyncjobs_arguments (node {int} PRIMARY KEY, args {text} NOT NULL);

CREATE TABLE asyncjobs_tags (tag {text} NOT NULL, node {int} NOT NULL, PRIMARY KEY (tag, node));
CREATE INDEX asyncjobs_tags_of ON asyncjobs_tags (node);

CREATE TABLE asyncjobs_history (
    node {int} NOT NULL,
    attempt {int} NOT NULL,
    record {text} NOT NULL
);
CREATE INDEX asyncjobs_history_of ON asyncjobs_history (node, attempt);

CREATE TABLE asyncjobs_places (
    id {serial},
    gate {text} NOT NULL,
    node {int},
    size {int} NOT NULL,
    per {int} NOT NULL,
    until {int}
);
CREATE INDEX asyncjobs_places_at ON asyncjobs_places (gate);
CREATE INDEX asyncjobs_places_of ON asyncjobs_places (node) WHERE until IS NULL;
CREATE INDEX asyncjobs_places_free ON asyncjobs_places (until) WHERE until IS NOT NULL;

CREATE TABLE asyncjobs_workers (
    id {int} PRIMARY KEY,
    profile {text} NOT NULL,
    beat {int} NOT NULL,
    holds_lock {int} NOT NULL
);

CREATE TABLE asyncjobs_pauses (queue {text} PRIMARY KEY);

CREATE TABLE asyncjobs_schedules (
    name {text} PRIMARY KEY,
    definition {text} NOT NULL,
    next_run {int} NOT NULL,
    last_run {int},
    last_root {int},
    skipped {int} NOT NULL,
    last_skipped {int}
);

CREATE TABLE asyncjobs_activity (
    minute {int} NOT NULL,
    worker {int} NOT NULL,
    completed {int} NOT NULL,
    failed {int} NOT NULL,
    PRIMARY KEY (minute, worker)
);
"""
