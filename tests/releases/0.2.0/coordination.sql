SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.asyncjobs_answer(answer json) RETURNS void
    LANGUAGE plpgsql
    AS $$BEGIN RAISE INFO 'asyncjobs-answer %',
        encode(convert_to(answer::text, 'UTF8'), 'base64'); END$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.asyncjobs_activity (
    minute bigint NOT NULL,
    worker bigint NOT NULL,
    completed bigint NOT NULL,
    failed bigint NOT NULL
);
CREATE TABLE public.asyncjobs_arguments (
    node bigint NOT NULL,
    args text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.asyncjobs_arguments ALTER COLUMN node SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_arguments ALTER COLUMN args SET STATISTICS 0;
CREATE TABLE public.asyncjobs_counts (
    id bigint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    change bigint NOT NULL
);
CREATE SEQUENCE public.asyncjobs_counts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.asyncjobs_counts_id_seq OWNED BY public.asyncjobs_counts.id;
CREATE TABLE public.asyncjobs_gates (
    name text NOT NULL COLLATE pg_catalog."C",
    taken bigint NOT NULL,
    memory text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.asyncjobs_gates ALTER COLUMN name SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_gates ALTER COLUMN taken SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_gates ALTER COLUMN memory SET STATISTICS 0;
CREATE TABLE public.asyncjobs_history (
    id bigint NOT NULL,
    node bigint NOT NULL,
    attempt bigint NOT NULL,
    parent bigint,
    parent_run bigint NOT NULL,
    finished_at bigint NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.asyncjobs_history ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_history ALTER COLUMN node SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_history ALTER COLUMN attempt SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_history ALTER COLUMN parent SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_history ALTER COLUMN parent_run SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_history ALTER COLUMN finished_at SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_history ALTER COLUMN record SET STATISTICS 0;
CREATE SEQUENCE public.asyncjobs_history_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.asyncjobs_history_id_seq OWNED BY public.asyncjobs_history.id;
CREATE SEQUENCE public.asyncjobs_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.asyncjobs_meta (
    name text NOT NULL COLLATE pg_catalog."C",
    value bigint NOT NULL
);
CREATE TABLE public.asyncjobs_nodes (
    id bigint NOT NULL,
    token bigint NOT NULL,
    root bigint,
    parent bigint,
    "position" bigint NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    stage bigint NOT NULL,
    line text COLLATE pg_catalog."C",
    due bigint,
    worker bigint,
    claim_id bigint NOT NULL,
    end_order bigint,
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    priority bigint NOT NULL,
    created_at bigint NOT NULL,
    started_at bigint,
    finished_at bigint,
    key text COLLATE pg_catalog."C",
    unique_key text COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    spec text NOT NULL COLLATE pg_catalog."C",
    args text COLLATE pg_catalog."C",
    result text COLLATE pg_catalog."C",
    checkpoint text COLLATE pg_catalog."C",
    tenant text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_cost_delay='0');
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN token SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN root SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN parent SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN "position" SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN status SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN stage SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN line SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN due SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN worker SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN claim_id SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN end_order SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN kind SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN name SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN queue SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN priority SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN created_at SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN started_at SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN finished_at SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN unique_key SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN state SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN spec SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN args SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN result SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN checkpoint SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN tenant SET STATISTICS 0;
CREATE TABLE public.asyncjobs_output (
    root bigint NOT NULL,
    "position" bigint NOT NULL,
    job bigint NOT NULL,
    token bigint NOT NULL,
    attempt bigint NOT NULL,
    data text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.asyncjobs_output ALTER COLUMN root SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_output ALTER COLUMN "position" SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_output ALTER COLUMN job SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_output ALTER COLUMN token SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_output ALTER COLUMN attempt SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_output ALTER COLUMN data SET STATISTICS 0;
CREATE TABLE public.asyncjobs_pauses (
    queue text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.asyncjobs_permits (
    id bigint NOT NULL,
    gate text NOT NULL COLLATE pg_catalog."C",
    size bigint NOT NULL,
    cost bigint NOT NULL,
    period bigint NOT NULL,
    node bigint,
    worker bigint,
    until bigint,
    nested bigint NOT NULL
);
ALTER TABLE ONLY public.asyncjobs_permits ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_permits ALTER COLUMN gate SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_permits ALTER COLUMN size SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_permits ALTER COLUMN cost SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_permits ALTER COLUMN period SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_permits ALTER COLUMN node SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_permits ALTER COLUMN worker SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_permits ALTER COLUMN until SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_permits ALTER COLUMN nested SET STATISTICS 0;
CREATE SEQUENCE public.asyncjobs_permits_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.asyncjobs_permits_id_seq OWNED BY public.asyncjobs_permits.id;
CREATE TABLE public.asyncjobs_receipts (
    id bigint NOT NULL,
    made_at timestamp with time zone DEFAULT now(),
    is_void boolean DEFAULT false,
    ids bigint[]
);
CREATE TABLE public.asyncjobs_samples (
    id bigint NOT NULL,
    taken_at bigint NOT NULL,
    sample text NOT NULL COLLATE pg_catalog."C"
);
CREATE SEQUENCE public.asyncjobs_samples_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.asyncjobs_samples_id_seq OWNED BY public.asyncjobs_samples.id;
CREATE TABLE public.asyncjobs_schedules (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    definition text NOT NULL COLLATE pg_catalog."C",
    next_run bigint NOT NULL,
    last_run bigint,
    last_root bigint,
    skipped bigint DEFAULT 0 NOT NULL,
    last_skipped bigint,
    is_declared bigint DEFAULT 1 NOT NULL,
    hold bigint DEFAULT 0 NOT NULL,
    catch_up text DEFAULT 'once'::text NOT NULL COLLATE pg_catalog."C",
    overlap bigint DEFAULT 0 NOT NULL,
    size bigint DEFAULT 0 NOT NULL,
    plan_name text COLLATE pg_catalog."C",
    template text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN name SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN definition SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN next_run SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN last_run SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN last_root SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN skipped SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN last_skipped SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN is_declared SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN hold SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN catch_up SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN overlap SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN size SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN plan_name SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN template SET STATISTICS 0;
CREATE SEQUENCE public.asyncjobs_schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.asyncjobs_schedules_id_seq OWNED BY public.asyncjobs_schedules.id;
CREATE TABLE public.asyncjobs_signals (
    id bigint NOT NULL,
    root bigint NOT NULL,
    signal text NOT NULL COLLATE pg_catalog."C",
    stage bigint NOT NULL,
    sent_at bigint NOT NULL,
    key text COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.asyncjobs_signals ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_signals ALTER COLUMN root SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_signals ALTER COLUMN signal SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_signals ALTER COLUMN stage SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_signals ALTER COLUMN sent_at SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_signals ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_signals ALTER COLUMN value SET STATISTICS 0;
CREATE SEQUENCE public.asyncjobs_signals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.asyncjobs_signals_id_seq OWNED BY public.asyncjobs_signals.id;
CREATE TABLE public.asyncjobs_snoozes (
    name text NOT NULL COLLATE pg_catalog."C",
    since bigint NOT NULL,
    until bigint NOT NULL,
    probe bigint
);
CREATE TABLE public.asyncjobs_tags (
    tag text NOT NULL COLLATE pg_catalog."C",
    node bigint NOT NULL
);
ALTER TABLE ONLY public.asyncjobs_tags ALTER COLUMN tag SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_tags ALTER COLUMN node SET STATISTICS 0;
CREATE TABLE public.asyncjobs_tickets (
    id bigint NOT NULL,
    gate text NOT NULL COLLATE pg_catalog."C",
    node bigint NOT NULL
);
CREATE SEQUENCE public.asyncjobs_tickets_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.asyncjobs_tickets_id_seq OWNED BY public.asyncjobs_tickets.id;
CREATE TABLE public.asyncjobs_trends (
    slot_length bigint NOT NULL,
    slot bigint NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    completed bigint NOT NULL,
    failed bigint NOT NULL,
    times text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.asyncjobs_undos (
    id bigint NOT NULL,
    node bigint NOT NULL,
    scope bigint NOT NULL,
    "position" bigint NOT NULL,
    failed bigint NOT NULL
);
ALTER TABLE ONLY public.asyncjobs_undos ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_undos ALTER COLUMN node SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_undos ALTER COLUMN scope SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_undos ALTER COLUMN "position" SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_undos ALTER COLUMN failed SET STATISTICS 0;
CREATE SEQUENCE public.asyncjobs_undos_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.asyncjobs_undos_id_seq OWNED BY public.asyncjobs_undos.id;
CREATE TABLE public.asyncjobs_workers (
    id bigint NOT NULL,
    profile text NOT NULL COLLATE pg_catalog."C",
    beat bigint NOT NULL,
    holds_lock bigint NOT NULL,
    slack bigint DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY public.asyncjobs_counts ALTER COLUMN id SET DEFAULT nextval('public.asyncjobs_counts_id_seq'::regclass);
ALTER TABLE ONLY public.asyncjobs_history ALTER COLUMN id SET DEFAULT nextval('public.asyncjobs_history_id_seq'::regclass);
ALTER TABLE ONLY public.asyncjobs_permits ALTER COLUMN id SET DEFAULT nextval('public.asyncjobs_permits_id_seq'::regclass);
ALTER TABLE ONLY public.asyncjobs_samples ALTER COLUMN id SET DEFAULT nextval('public.asyncjobs_samples_id_seq'::regclass);
ALTER TABLE ONLY public.asyncjobs_schedules ALTER COLUMN id SET DEFAULT nextval('public.asyncjobs_schedules_id_seq'::regclass);
ALTER TABLE ONLY public.asyncjobs_signals ALTER COLUMN id SET DEFAULT nextval('public.asyncjobs_signals_id_seq'::regclass);
ALTER TABLE ONLY public.asyncjobs_tickets ALTER COLUMN id SET DEFAULT nextval('public.asyncjobs_tickets_id_seq'::regclass);
ALTER TABLE ONLY public.asyncjobs_undos ALTER COLUMN id SET DEFAULT nextval('public.asyncjobs_undos_id_seq'::regclass);
INSERT INTO public.asyncjobs_activity VALUES (29983680, 40423757154094240, 16, 3);
INSERT INTO public.asyncjobs_counts VALUES (41, 'waiting', '', '', 2);
INSERT INTO public.asyncjobs_counts VALUES (42, 'blocked', 'default', 'release.lengths', 2);
INSERT INTO public.asyncjobs_counts VALUES (43, 'blocked', 'default', 'release.costly', 1);
INSERT INTO public.asyncjobs_counts VALUES (44, 'gate', '', 'grate::release.costly', 1);
INSERT INTO public.asyncjobs_counts VALUES (45, 'blocked', 'default', 'release.in_order', 1);
INSERT INTO public.asyncjobs_counts VALUES (46, 'scheduled', 'default', 'release.debounced', 1);
INSERT INTO public.asyncjobs_counts VALUES (47, 'scheduled', 'default', 'release.snoozing', 1);
INSERT INTO public.asyncjobs_counts VALUES (48, 'failed', '', '', 2);
INSERT INTO public.asyncjobs_gates VALUES ('rate::release.costly', 7, '{"cost":7,"last_tenants":{"0":"acme"}}');
INSERT INTO public.asyncjobs_history VALUES (1, 35, 1, NULL, 0, 1799020800000000, '{"kind":"attempt","status":"pending","finished_at":1799020800000000,"started_at":1799020800000000,"attempt":1,"note":"snoozed","ready_at":1799020800000000,"worker":"vm:10412"}');
INSERT INTO public.asyncjobs_meta VALUES ('identity', 4175193721653841560);
INSERT INTO public.asyncjobs_meta VALUES ('retired_id', 0);
INSERT INTO public.asyncjobs_meta VALUES ('version', 2);
INSERT INTO public.asyncjobs_meta VALUES ('trends_folded_at', 1799020802000000);
INSERT INTO public.asyncjobs_nodes VALUES (4, 6462255086085541547, 3, 3, 0, 'pending', 3, NULL, 1799024400000000, NULL, 0, NULL, 'sleep', 'sleep', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{"total":0,"run_at":1799024400000000,"since":1799020800000000,"until":1799024400000000}', '{"lasts":3600000000}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (5, -1803357188645200201, NULL, 3, 1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'wait', 'number', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{"total":0}', '{"signal":"number","value_type":"signal of builtins.int"}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (6, 4999670415211651105, NULL, NULL, 0, 'pending', 3, NULL, NULL, NULL, 0, NULL, 'race', 'race', 'default', 0, 1799020800000000, NULL, NULL, 'race', NULL, '{"size":2,"active":2,"dispatched":{"carried":{"request_id":"r-1"}},"cursor":2,"released":2}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (7, -9214988522755732469, 6, 6, 0, 'pending', 3, 'm6	number', NULL, NULL, 0, NULL, 'wait', 'number', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{"total":0,"since":1799020800000000}', '{"signal":"number","value_type":"signal of builtins.int"}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (8, 6488308624966351776, 6, 6, 1, 'pending', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{"size":2,"active":1,"run_at":1799020800000000,"cursor":1}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (9, -4814819626957539548, 6, 8, 0, 'pending', 3, NULL, 1799024400000000, NULL, 0, NULL, 'sleep', 'sleep', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{"total":0,"run_at":1799024400000000,"since":1799020800000000,"until":1799024400000000}', '{"lasts":3600000000}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (10, 1342578158423907768, NULL, 8, 1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.do', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{}', '{}', '{"what":"timer"} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (25, 8847709810424335541, NULL, 24, -1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.do', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{}', '{"previous":["what"]}', '{} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (26, 7142615625307891069, NULL, NULL, 0, 'pending', 1, 'gordered:ef6555d139bba0ca2326a50024344e1b:release.in_order', NULL, NULL, 0, NULL, 'job', 'release.in_order', 'default', 0, 1799020800000000, NULL, NULL, 'second', NULL, '{"dispatched":{"carried":{"request_id":"r-1"}}}', '{"gates":[{"kind":"ordered","name":"ordered:ef6555d139bba0ca2326a50024344e1b:release.in_order","key":["account"]}]}', '{"account":1,"what":"second"} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (29, -239318214672757493, NULL, NULL, 0, 'pending', 3, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1799020800000000, NULL, NULL, 'collected', NULL, '{"total":2,"size":2,"active":2,"dispatched":{"carried":{"request_id":"r-1"}},"cursor":2,"released":2}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (30, -6974312575254177022, 29, 29, 0, 'pending', 1, 'gcollect:0baf33a498e3410aa4ccde396e4b89af/:release.lengths', NULL, NULL, 0, NULL, 'job', 'release.lengths', 'default', 0, 1799020800000000, NULL, NULL, '-239318214672757493a', NULL, '{"run_at":1799020800000000}', '{"gates":[{"kind":"collect","name":"collect:0baf33a498e3410aa4ccde396e4b89af/:release.lengths","most":10,"within":3600000000}]}', '{"texts":"a"} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (31, -997648983637520905, 29, 29, 1, 'pending', 1, 'gcollect:0baf33a498e3410aa4ccde396e4b89af/:release.lengths', NULL, NULL, 0, NULL, 'job', 'release.lengths', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{"run_at":1799020800000000}', '{"gates":[{"kind":"collect","name":"collect:0baf33a498e3410aa4ccde396e4b89af/:release.lengths","most":10,"within":3600000000}]}', '{"texts":"bb"} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (34, 5441284754666312490, 32, 32, 1, 'pending', 1, 'grate::release.costly', NULL, NULL, 0, NULL, 'job', 'release.costly', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{"run_at":1799020800000000}', '{"tenant":"acme","gates":[{"kind":"rate","name":"rate::release.costly","size":10,"cost":7,"period":3600000000}]}', '{"tokens":7} ', NULL, NULL, 'acme');
INSERT INTO public.asyncjobs_nodes VALUES (3, 3156150223757999956, NULL, NULL, 0, 'pending', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1799020800000000, NULL, NULL, 'early', NULL, '{"total":0,"size":2,"active":1,"dispatched":{"mail":1,"carried":{"request_id":"r-1"}},"cursor":1}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (24, -5431479771023791736, 1, 1, 0, 'completed', 5, NULL, NULL, NULL, 30866236664970482, 1, 'job', 'release.do', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799020800000000,"turn":{"id":957510417949022472,"now":1799020800000000},"callbacks":{"next":1,"due":"then","input":24},"undos":{"input":24},"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{"callbacks":["undo"]}', '{"what":"52aeeae1-ae4c-427f-90fa-1ff6a64647c8"} ', '"52aeeae1-ae4c-427f-90fa-1ff6a64647c8"', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (1, -3651271114807403021, NULL, NULL, 0, 'running', 3, NULL, NULL, NULL, 125436547998681854, NULL, 'workflow', 'release.order', 'default', 0, 1799020800000000, 1799020800000000, NULL, 'order', NULL, '{"total":2,"completed":1,"size":2,"active":1,"ended":1,"undos":{"exist":true},"dispatched":{"output":1,"carried":{"request_id":"r-1"}},"cursor":2,"progress":0.0,"is_under_way":true,"at_step":"approval"}', '{}', '{} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (40, -9170831716874349140, NULL, NULL, 0, 'pending', 1, 'ddefault	release.debounced', 1799024400000000, NULL, 0, NULL, 'job', 'release.debounced', 'default', 0, 1799020800000000, NULL, NULL, NULL, 'debounced:ef6555d139bba0ca2326a50024344e1b:release.debounced', '{"run_at":1799024400000000,"dispatched":{"carried":{"request_id":"r-1"}}}', '{"gates":[{"kind":"debounced","name":"debounced:ef6555d139bba0ca2326a50024344e1b:release.debounced","key":["doc"]}],"debounce":[3600000000,null]}', '{"doc":1,"text":"new"} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (16, 6016367948919477112, 11, 11, 2, 'failed', 5, NULL, NULL, NULL, 40240958154769376, 3, 'job', 'release.do', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"coordination.py\", line 53, in do\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.do"},"failed":1,"input":14,"run_at":1799020800000000,"attempts":1,"failures":1,"worker":"vm:10412","progress":0.0}', '{}', '{"what":"fragile"} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (35, -6007348220883715777, NULL, NULL, 0, 'pending', 1, 'ddefault	release.snoozing', 1799024400000000, NULL, 90781659187877440, NULL, 'job', 'release.snoozing', 'default', 0, 1799020800000000, 1799020800000000, NULL, 'snoozing', NULL, '{"run_at":1799024400000000,"dispatched":{"carried":{"request_id":"r-1"}},"attempts":1,"worker":"vm:10412","progress":0.0}', '{}', '{} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (15, -3005568131102809855, 11, 14, -1, 'failed', 5, NULL, NULL, NULL, 4125048582996950, NULL, 'job', 'release.do', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"coordination.py\", line 53, in do\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.do"},"failed":1,"input":14,"run_at":1799020800000000,"attempts":1,"failures":1,"worker":"vm:10412","progress":0.0}', '{}', '{"what":"fragile undo"} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (13, 2318894406165955727, 11, 12, -1, 'completed', 5, NULL, NULL, NULL, 15022715923411090, NULL, 'job', 'release.do', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"input":12,"run_at":1799020800000000,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{}', '{"what":"undo a"} ', '"undo a"', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (2, 8816020449985134982, NULL, NULL, 0, 'cancelling', 3, NULL, NULL, NULL, 138440890310600298, NULL, 'workflow', 'release.tidy', 'default', 0, 1799020800000000, 1799020800000000, NULL, 'tidy', NULL, '{"outcome":"cancelled","size":2,"active":1,"ended":1,"cancel":{"own":2,"progress":0.0},"dispatched":{"carried":{"request_id":"r-1"}},"cursor":2,"progress":0.0,"is_under_way":true,"at_step":"sleep","last_failed":true,"cancelled_at":0}', '{}', '{} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (38, -4099750169436916712, 1, 1, 1, 'pending', 3, 'm1	approval', 1799193600000000, NULL, 0, NULL, 'wait', 'approval', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{"total":0,"run_at":1799193600000000,"turn":{"id":957510417949022473,"now":1799020800000000,"changed":["ask"]},"since":1799020800000000,"until":1799193600000000}', '{"lasts":172800000000,"signal":"approval","value_type":"signal of tests.releases.coordination.Decision"}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (42, 8127276037934837734, 17, 39, 0, 'completed', 5, NULL, NULL, NULL, 0, 1, 'sleep', 'sleep', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","total":0,"run_at":1799020800000000,"since":1799020800000000,"until":1799020800000000}', '{"lasts":0}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (33, 2235257563261263002, 32, 32, 0, 'completed', 5, NULL, NULL, NULL, 136442827219016948, 1, 'job', 'release.costly', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799020800000000,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{"tenant":"acme","gates":[{"kind":"rate","name":"rate::release.costly","size":10,"cost":7,"period":3600000000}]}', '{"tokens":7} ', '"r-1"', NULL, 'acme');
INSERT INTO public.asyncjobs_nodes VALUES (32, 5525941931178792479, NULL, NULL, 0, 'running', 3, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1799020800000000, 1799020800000000, NULL, 'costly', NULL, '{"total":2,"completed":1,"size":2,"active":1,"ended":1,"dispatched":{"carried":{"request_id":"r-1"}},"cursor":2,"released":2}', '{"tenant":"acme"}', NULL, NULL, NULL, 'acme');
INSERT INTO public.asyncjobs_nodes VALUES (23, 2622780384812645116, NULL, NULL, 0, 'failed', 5, NULL, NULL, NULL, 136442827219016948, NULL, 'job', 'release.in_order', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, 'first', NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"coordination.py\", line 82, in in_order\n    return await do.fn(what)\n           ^^^^^^^^^^^^^^^^^\n  File \"coordination.py\", line 53, in do\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.in_order"},"failed":1,"dispatched":{"carried":{"request_id":"r-1"}},"attempts":1,"failures":1,"worker":"vm:10412","progress":0.0}', '{"gates":[{"kind":"ordered","name":"ordered:ef6555d139bba0ca2326a50024344e1b:release.in_order","key":["account"]}]}', '{"account":1,"what":"fragile first"} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (48, 5096498603277858211, 17, 47, 0, 'completed', 5, NULL, NULL, NULL, 0, 1, 'sleep', 'sleep', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","total":0,"run_at":1799020800000000,"since":1799020800000000,"until":1799020800000000}', '{"lasts":0}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (14, 7840942621731812034, 11, 11, 1, 'completed', 5, NULL, NULL, NULL, 72519782204916524, 2, 'job', 'release.do', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"input":12,"run_at":1799020800000000,"callbacks":{"next":1,"due":"then","input":14},"undos":{"input":14,"is_undone":true},"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{"callbacks":["undo"]}', '{"what":"b"} ', '"b"', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (51, -2160042131546198678, 17, 50, 0, 'completed', 5, NULL, NULL, NULL, 0, 1, 'sleep', 'sleep', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","total":0,"run_at":1799020800000000,"since":1799020800000000,"until":1799020800000000}', '{"lasts":0}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (12, 6697869064204180770, 11, 11, 0, 'completed', 5, NULL, NULL, NULL, 136442827219016948, 1, 'job', 'release.do', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799020800000000,"callbacks":{"next":1,"due":"then","input":12},"undos":{"input":12,"is_undone":true},"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{"callbacks":["undo"]}', '{"what":"a"} ', '"a"', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (52, -8788337217569838620, 17, 50, 1, 'running', 3, NULL, NULL, NULL, 4125048582996950, NULL, 'job', 'release.loop', 'default', 0, 1799020800000000, 1799020800000000, NULL, NULL, NULL, '{"total":9,"completed":8,"size":8,"active":1,"ended":7,"source":73,"run_at":1799020800000000,"cursor":8,"next_input":71,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true,"returned_plan":true,"hoisted":7}', '{}', '{"turn":3} ', '', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (50, -2239735929783423135, 17, 49, 0, 'running', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1799020800000000, 1799020800000000, NULL, NULL, NULL, '{"total":9,"completed":8,"size":2,"active":1,"ended":1,"run_at":1799020800000000,"cursor":2}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (54, -3195134926581279997, 17, 53, 0, 'completed', 5, NULL, NULL, NULL, 0, 1, 'sleep', 'sleep', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","total":0,"run_at":1799020800000000,"since":1799020800000000,"until":1799020800000000}', '{"lasts":0}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (57, 410705494430601366, 17, 56, 0, 'completed', 5, NULL, NULL, NULL, 0, 1, 'sleep', 'sleep', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","total":0,"run_at":1799020800000000,"since":1799020800000000,"until":1799020800000000}', '{"lasts":0}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (55, -9171998496313774335, 17, 53, 1, 'completed', 5, NULL, NULL, NULL, 15022715923411090, 2, 'job', 'release.loop', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799020800000000,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{}', '{"turn":4} ', 'null', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (11, -573183374202368569, NULL, NULL, 0, 'failed', 5, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, 'undone', NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"coordination.py\", line 53, in do\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.do"},"total":3,"completed":2,"failed":1,"size":3,"ended":3,"source":14,"cancel":{"members":2},"callbacks":{"due":"catch"},"undos":{"exist":true,"failed":1,"done_for":"failed","earliest":[0,false]},"dispatched":{"output":3,"carried":{"request_id":"r-1"}},"cursor":3,"next_input":14}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (53, -4237305292455311107, 17, 52, 0, 'completed', 5, NULL, NULL, NULL, 0, 1, 'chain', 'chain', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"size":2,"ended":2,"source":55,"run_at":1799020800000000,"cursor":2,"next_input":55}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (67, -3042505050660640861, 17, 65, 1, 'completed', 5, NULL, NULL, NULL, 83784877698213986, 2, 'job', 'release.loop', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799020800000000,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{}', '{"turn":8} ', 'null', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (65, -6163293467778681955, 17, 52, 4, 'completed', 5, NULL, NULL, NULL, 0, 5, 'chain', 'chain', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"size":2,"ended":2,"source":67,"run_at":1799020800000000,"cursor":2,"next_input":67}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (60, 8178860304203914865, 17, 59, 0, 'completed', 5, NULL, NULL, NULL, 0, 1, 'sleep', 'sleep', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","total":0,"run_at":1799020800000000,"since":1799020800000000,"until":1799020800000000}', '{"lasts":0}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (58, -4036923373227599100, 17, 56, 1, 'completed', 5, NULL, NULL, NULL, 23368166429827058, 2, 'job', 'release.loop', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799020800000000,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{}', '{"turn":5} ', 'null', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (56, 1920172323091583137, 17, 52, 1, 'completed', 5, NULL, NULL, NULL, 0, 2, 'chain', 'chain', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"size":2,"ended":2,"source":58,"run_at":1799020800000000,"cursor":2,"next_input":58}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (66, 354608783812691201, 17, 65, 0, 'completed', 5, NULL, NULL, NULL, 0, 1, 'sleep', 'sleep', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","total":0,"run_at":1799020800000000,"since":1799020800000000,"until":1799020800000000}', '{"lasts":0}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (64, 2862688742498235257, 17, 62, 1, 'completed', 5, NULL, NULL, NULL, 79716128657091848, 2, 'job', 'release.loop', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799020800000000,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{}', '{"turn":7} ', 'null', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (63, 6671976136605971092, 17, 62, 0, 'completed', 5, NULL, NULL, NULL, 0, 1, 'sleep', 'sleep', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","total":0,"run_at":1799020800000000,"since":1799020800000000,"until":1799020800000000}', '{"lasts":0}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (61, -6382448785310358991, 17, 59, 1, 'completed', 5, NULL, NULL, NULL, 28245215853276556, 2, 'job', 'release.loop', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799020800000000,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{}', '{"turn":6} ', 'null', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (59, 7469410632826253540, 17, 52, 2, 'completed', 5, NULL, NULL, NULL, 0, 3, 'chain', 'chain', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"size":2,"ended":2,"source":61,"run_at":1799020800000000,"cursor":2,"next_input":61}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (62, -7782796528325619853, 17, 52, 3, 'completed', 5, NULL, NULL, NULL, 0, 4, 'chain', 'chain', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"size":2,"ended":2,"source":64,"run_at":1799020800000000,"cursor":2,"next_input":64}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (49, 4829066061180499096, 17, 47, 1, 'running', 3, NULL, NULL, NULL, 40240958154769376, NULL, 'job', 'release.loop', 'default', 0, 1799020800000000, 1799020800000000, NULL, NULL, NULL, '{"total":10,"completed":9,"size":1,"active":1,"run_at":1799020800000000,"cursor":1,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true,"returned_plan":true}', '{}', '{"turn":2} ', '', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (47, -1644245299132975373, 17, 43, 0, 'running', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1799020800000000, 1799020800000000, NULL, NULL, NULL, '{"total":10,"completed":9,"size":2,"active":1,"ended":1,"run_at":1799020800000000,"cursor":2}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (69, 1142837345830634817, 17, 68, 0, 'completed', 5, NULL, NULL, NULL, 0, 1, 'sleep', 'sleep', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","total":0,"run_at":1799020800000000,"since":1799020800000000,"until":1799020800000000}', '{"lasts":0}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (72, 2338396418309508404, 17, 71, 0, 'completed', 5, NULL, NULL, NULL, 0, 1, 'sleep', 'sleep', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","total":0,"run_at":1799020800000000,"since":1799020800000000,"until":1799020800000000}', '{"lasts":0}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (70, 1601892718017230229, 17, 68, 1, 'completed', 5, NULL, NULL, NULL, 100614195875216750, 2, 'job', 'release.loop', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799020800000000,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{}', '{"turn":9} ', 'null', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (68, -4133482298457367156, 17, 52, 5, 'completed', 5, NULL, NULL, NULL, 0, 6, 'chain', 'chain', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"size":2,"ended":2,"source":70,"run_at":1799020800000000,"cursor":2,"next_input":70}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (74, 8460063975617129102, 17, 52, 7, 'pending', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{"size":2,"active":1,"run_at":1799020800000000,"cursor":1}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (75, 1319785602682869159, 17, 74, 0, 'pending', 3, NULL, 1799024400000000, NULL, 0, NULL, 'sleep', 'sleep', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{"total":0,"run_at":1799024400000000,"since":1799020800000000,"until":1799024400000000}', '{"lasts":3600000000}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (76, -7344405235304447545, NULL, 74, 1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.loop', 'default', 0, 1799020800000000, NULL, NULL, NULL, NULL, '{}', '{}', '{"turn":11} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (73, 3651274501305445424, 17, 71, 1, 'completed', 5, NULL, NULL, NULL, 44522927089256542, 2, 'job', 'release.loop', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799020800000000,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true}', '{}', '{"turn":10} ', 'null', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (71, 3676373608581835996, 17, 52, 6, 'completed', 5, NULL, NULL, NULL, 0, 7, 'chain', 'chain', 'default', 0, 1799020800000000, 1799020800000000, 1799020800000000, NULL, NULL, '{"outcome":"completed","completed":1,"size":2,"ended":2,"source":73,"run_at":1799020800000000,"cursor":2,"next_input":73}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (43, 7633425704661401236, 17, 39, 1, 'running', 3, NULL, NULL, NULL, 72519782204916524, NULL, 'job', 'release.loop', 'default', 0, 1799020800000000, 1799020800000000, NULL, NULL, NULL, '{"total":11,"completed":10,"size":1,"active":1,"run_at":1799020800000000,"cursor":1,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true,"returned_plan":true}', '{}', '{"turn":1} ', '', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (39, 3364354049983309902, 17, 17, 0, 'running', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1799020800000000, 1799020800000000, NULL, NULL, NULL, '{"total":11,"completed":10,"size":2,"active":1,"ended":1,"run_at":1799020800000000,"cursor":2}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (17, 9193469639511539024, NULL, NULL, 0, 'running', 3, NULL, NULL, NULL, 136442827219016948, NULL, 'job', 'release.loop', 'default', 0, 1799020800000000, 1799020800000000, NULL, 'loop', NULL, '{"total":12,"completed":11,"size":1,"active":1,"dispatched":{"carried":{"request_id":"r-1"}},"cursor":1,"attempts":1,"worker":"vm:10412","progress":0.0,"returned":true,"returned_plan":true}', '{}', '{"turn":0} ', '', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (27, 8905780523371433266, 2, 2, 0, 'cancelled', 5, NULL, NULL, NULL, 0, 1, 'wait', 'approval', 'default', 0, 1799020800000000, NULL, 1799020801000000, NULL, NULL, '{"outcome":"cancelled","total":0,"turn":{"id":3736313668252907625,"now":1799020800000000},"since":1799020800000000}', '{"signal":"approval","value_type":"signal of tests.releases.coordination.Decision"}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (88, 8609295303129188254, 2, 2, 1, 'pending', 3, NULL, 1799024401000000, NULL, 0, NULL, 'sleep', 'sleep', 'default', 0, 1799020801000000, NULL, NULL, NULL, NULL, '{"total":0,"run_at":1799024401000000,"turn":{"id":3736313668252907626,"now":1799020801000000},"is_shielded":true,"since":1799020801000000,"until":1799024401000000}', '{"lasts":3600000000}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_output VALUES (1, 1, 24, -5431479771023791736, 1, '"52aeeae1-ae4c-427f-90fa-1ff6a64647c8"');
INSERT INTO public.asyncjobs_output VALUES (11, 1, 12, 6697869064204180770, 1, '"a"');
INSERT INTO public.asyncjobs_output VALUES (11, 2, 14, 7840942621731812034, 1, '"b"');
INSERT INTO public.asyncjobs_output VALUES (11, 3, 13, 2318894406165955727, 1, '"undo a"');
INSERT INTO public.asyncjobs_permits VALUES (7, 'collect:0baf33a498e3410aa4ccde396e4b89af/:release.lengths', 1, 0, 0, NULL, NULL, 1799024400000000, 0);
INSERT INTO public.asyncjobs_permits VALUES (5, 'rate::release.costly', 10, 7, 3600000000, 33, NULL, 1799024400000000, 0);
INSERT INTO public.asyncjobs_permits VALUES (9, 'job::release.snoozing', 1, 0, 0, NULL, NULL, 1799024400000000, 0);
INSERT INTO public.asyncjobs_schedules VALUES (1, 'hourly', 'every 5400 s', 1799026200000000, NULL, NULL, 0, NULL, 0, 0, 'once', 0, 216, 'release.do', '{"plan":{"kind":"job","name":"release.do","queue":"default","priority":0,"spec":{},"args":"{\"what\":\"tick\"} "},"unique_key":null,"key":null,"origin":{"carried":{"request_id":"r-1"}}}');
INSERT INTO public.asyncjobs_signals VALUES (1, 3, 'number', 1, 1799020800000000, 'webhook', '7');
INSERT INTO public.asyncjobs_snoozes VALUES ('job::release.snoozing', 1799020800000000, 1799024400000000, NULL);
INSERT INTO public.asyncjobs_tickets VALUES (1, 'ordered:ef6555d139bba0ca2326a50024344e1b:release.in_order', 23);
INSERT INTO public.asyncjobs_tickets VALUES (2, 'ordered:ef6555d139bba0ca2326a50024344e1b:release.in_order', 26);
INSERT INTO public.asyncjobs_trends VALUES (300000000, 5996736, 'job:release.do', 4, 2, '[{"0":6},{"31":1,"25":1,"28":1,"34":2,"26":1}]');
INSERT INTO public.asyncjobs_trends VALUES (300000000, 5996736, 'queue:default', 16, 3, '[{"0":19},{"31":1,"25":1,"27":4,"38":1,"22":1,"28":3,"34":2,"30":1,"29":2,"26":3}]');
INSERT INTO public.asyncjobs_trends VALUES (300000000, 5996736, 'job:release.loop', 11, 0, '[{"0":11},{"27":4,"30":1,"29":2,"26":2,"28":2}]');
INSERT INTO public.asyncjobs_trends VALUES (300000000, 5996736, 'job:release.in_order', 0, 1, '[{"0":1},{"38":1}]');
INSERT INTO public.asyncjobs_trends VALUES (300000000, 5996736, 'job:release.costly', 1, 0, '[{"0":1},{"22":1}]');
INSERT INTO public.asyncjobs_trends VALUES (3600000000, 499728, 'job:release.do', 4, 2, '[{"0":6},{"31":1,"25":1,"28":1,"34":2,"26":1}]');
INSERT INTO public.asyncjobs_trends VALUES (3600000000, 499728, 'queue:default', 16, 3, '[{"0":19},{"31":1,"25":1,"27":4,"38":1,"22":1,"28":3,"34":2,"30":1,"29":2,"26":3}]');
INSERT INTO public.asyncjobs_trends VALUES (3600000000, 499728, 'job:release.loop', 11, 0, '[{"0":11},{"27":4,"30":1,"29":2,"26":2,"28":2}]');
INSERT INTO public.asyncjobs_trends VALUES (3600000000, 499728, 'job:release.in_order', 0, 1, '[{"0":1},{"38":1}]');
INSERT INTO public.asyncjobs_trends VALUES (3600000000, 499728, 'job:release.costly', 1, 0, '[{"0":1},{"22":1}]');
INSERT INTO public.asyncjobs_trends VALUES (21600000000, 83288, 'job:release.do', 4, 2, '[{"0":6},{"31":1,"25":1,"28":1,"34":2,"26":1}]');
INSERT INTO public.asyncjobs_trends VALUES (21600000000, 83288, 'queue:default', 16, 3, '[{"0":19},{"31":1,"25":1,"27":4,"38":1,"22":1,"28":3,"34":2,"30":1,"29":2,"26":3}]');
INSERT INTO public.asyncjobs_trends VALUES (21600000000, 83288, 'job:release.loop', 11, 0, '[{"0":11},{"27":4,"30":1,"29":2,"26":2,"28":2}]');
INSERT INTO public.asyncjobs_trends VALUES (21600000000, 83288, 'job:release.in_order', 0, 1, '[{"0":1},{"38":1}]');
INSERT INTO public.asyncjobs_trends VALUES (21600000000, 83288, 'job:release.costly', 1, 0, '[{"0":1},{"22":1}]');
INSERT INTO public.asyncjobs_undos VALUES (1, 24, 1, 0, 0);
INSERT INTO public.asyncjobs_undos VALUES (3, 14, 11, 1, 1);
SELECT pg_catalog.setval('public.asyncjobs_counts_id_seq', 48, true);
SELECT pg_catalog.setval('public.asyncjobs_history_id_seq', 1, true);
SELECT pg_catalog.setval('public.asyncjobs_ids', 95, true);
SELECT pg_catalog.setval('public.asyncjobs_permits_id_seq', 9, true);
SELECT pg_catalog.setval('public.asyncjobs_samples_id_seq', 1, true);
SELECT pg_catalog.setval('public.asyncjobs_schedules_id_seq', 1, true);
SELECT pg_catalog.setval('public.asyncjobs_signals_id_seq', 1, true);
SELECT pg_catalog.setval('public.asyncjobs_tickets_id_seq', 2, true);
SELECT pg_catalog.setval('public.asyncjobs_undos_id_seq', 3, true);
ALTER TABLE ONLY public.asyncjobs_activity
    ADD CONSTRAINT asyncjobs_activity_pkey PRIMARY KEY (minute, worker);
ALTER TABLE ONLY public.asyncjobs_arguments
    ADD CONSTRAINT asyncjobs_arguments_pkey PRIMARY KEY (node);
ALTER TABLE ONLY public.asyncjobs_counts
    ADD CONSTRAINT asyncjobs_counts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_gates
    ADD CONSTRAINT asyncjobs_gates_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.asyncjobs_history
    ADD CONSTRAINT asyncjobs_history_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_meta
    ADD CONSTRAINT asyncjobs_meta_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.asyncjobs_nodes
    ADD CONSTRAINT asyncjobs_nodes_pkey PRIMARY KEY (id) WITH (fillfactor='40');
ALTER TABLE ONLY public.asyncjobs_output
    ADD CONSTRAINT asyncjobs_output_pkey PRIMARY KEY (root, "position");
ALTER TABLE ONLY public.asyncjobs_pauses
    ADD CONSTRAINT asyncjobs_pauses_pkey PRIMARY KEY (queue);
ALTER TABLE ONLY public.asyncjobs_permits
    ADD CONSTRAINT asyncjobs_permits_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_receipts
    ADD CONSTRAINT asyncjobs_receipts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_samples
    ADD CONSTRAINT asyncjobs_samples_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_schedules
    ADD CONSTRAINT asyncjobs_schedules_pkey1 PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_signals
    ADD CONSTRAINT asyncjobs_signals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_snoozes
    ADD CONSTRAINT asyncjobs_snoozes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.asyncjobs_tags
    ADD CONSTRAINT asyncjobs_tags_pkey PRIMARY KEY (tag, node);
ALTER TABLE ONLY public.asyncjobs_tickets
    ADD CONSTRAINT asyncjobs_tickets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_trends
    ADD CONSTRAINT asyncjobs_trends_pkey PRIMARY KEY (slot_length, subject, slot);
ALTER TABLE ONLY public.asyncjobs_undos
    ADD CONSTRAINT asyncjobs_undos_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_workers
    ADD CONSTRAINT asyncjobs_workers_pkey PRIMARY KEY (id);
CREATE INDEX asyncjobs_children ON public.asyncjobs_nodes USING btree (parent, "position") WHERE (parent IS NOT NULL);
CREATE INDEX asyncjobs_claims ON public.asyncjobs_nodes USING btree (root, worker) WHERE (worker IS NOT NULL);
CREATE INDEX asyncjobs_ended ON public.asyncjobs_nodes USING btree (parent, end_order) WHERE (end_order IS NOT NULL);
CREATE INDEX asyncjobs_failed ON public.asyncjobs_nodes USING btree (root, id, name) WHERE ((status = 'failed'::text) AND (kind = ANY (ARRAY['job'::text, 'workflow'::text, 'wait'::text])));
CREATE INDEX asyncjobs_history_below ON public.asyncjobs_history USING btree (parent, parent_run, finished_at, id) WHERE (parent IS NOT NULL);
CREATE INDEX asyncjobs_history_of ON public.asyncjobs_history USING btree (node, attempt);
CREATE UNIQUE INDEX asyncjobs_keys ON public.asyncjobs_nodes USING btree (key) WHERE (key IS NOT NULL);
CREATE INDEX asyncjobs_lines ON public.asyncjobs_nodes USING btree (line, priority DESC, tenant DESC, id) WHERE (line IS NOT NULL);
CREATE INDEX asyncjobs_mailboxes ON public.asyncjobs_signals USING btree (root, signal, stage, id);
CREATE INDEX asyncjobs_permits_at ON public.asyncjobs_permits USING btree (gate) WHERE (until IS NULL);
CREATE INDEX asyncjobs_permits_free ON public.asyncjobs_permits USING btree (until) WHERE (until IS NOT NULL);
CREATE INDEX asyncjobs_permits_left ON public.asyncjobs_permits USING btree (worker) WHERE (worker IS NOT NULL);
CREATE INDEX asyncjobs_permits_of ON public.asyncjobs_permits USING btree (node) WHERE (until IS NULL);
CREATE INDEX asyncjobs_posted ON public.asyncjobs_signals USING btree (sent_at) WHERE (stage = 0);
CREATE INDEX asyncjobs_roots ON public.asyncjobs_nodes USING btree (status, id, name, queue) WHERE ((parent IS NULL) AND (worker IS NULL));
CREATE INDEX asyncjobs_schedules_due ON public.asyncjobs_schedules USING btree (is_declared, hold, next_run);
CREATE UNIQUE INDEX asyncjobs_schedules_named ON public.asyncjobs_schedules USING btree (name);
CREATE INDEX asyncjobs_signal_keys ON public.asyncjobs_signals USING btree (root, key) WHERE (key IS NOT NULL);
CREATE INDEX asyncjobs_snoozes_since ON public.asyncjobs_snoozes USING btree (since);
CREATE INDEX asyncjobs_tags_of ON public.asyncjobs_tags USING btree (node);
CREATE INDEX asyncjobs_tickets_at ON public.asyncjobs_tickets USING btree (gate, id);
CREATE INDEX asyncjobs_tickets_of ON public.asyncjobs_tickets USING btree (node);
CREATE INDEX asyncjobs_timers ON public.asyncjobs_nodes USING btree (due) WHERE (due IS NOT NULL);
CREATE UNIQUE INDEX asyncjobs_twins ON public.asyncjobs_nodes USING btree (unique_key) WHERE (unique_key IS NOT NULL);
CREATE INDEX asyncjobs_undos_below ON public.asyncjobs_undos USING btree (scope, failed, id);
CREATE INDEX asyncjobs_undos_of ON public.asyncjobs_undos USING btree (node);
CREATE INDEX asyncjobs_waiting ON public.asyncjobs_nodes USING btree (root, line) WHERE ((root IS NOT NULL) AND (line IS NOT NULL));
