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
INSERT INTO public.asyncjobs_activity VALUES (29990443, 940793926251678532, 8, 8);
INSERT INTO public.asyncjobs_arguments VALUES (51, '{"text":"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "} ');
INSERT INTO public.asyncjobs_counts VALUES (1, 'ready', 'default', 'release.echo', 1);
INSERT INTO public.asyncjobs_counts VALUES (2, 'ready', 'default', 'release.echo', -1);
INSERT INTO public.asyncjobs_counts VALUES (3, 'ready', 'default', 'release.add', 1);
INSERT INTO public.asyncjobs_counts VALUES (4, 'ready', 'default', 'release.add', -1);
INSERT INTO public.asyncjobs_counts VALUES (5, 'failed', '', '', 1);
INSERT INTO public.asyncjobs_counts VALUES (6, 'ready', 'default', 'release.add', 1);
INSERT INTO public.asyncjobs_counts VALUES (7, 'ready', 'default', 'release.add', -1);
INSERT INTO public.asyncjobs_counts VALUES (8, 'completed_with_failures', '', '', 1);
INSERT INTO public.asyncjobs_counts VALUES (9, 'ready', 'default', 'release.fan_out', 1);
INSERT INTO public.asyncjobs_counts VALUES (10, 'ready', 'default', 'release.fan_out', -1);
INSERT INTO public.asyncjobs_counts VALUES (11, 'failed', '', '', 1);
INSERT INTO public.asyncjobs_counts VALUES (12, 'ready', 'default', 'release.add', 1);
INSERT INTO public.asyncjobs_counts VALUES (13, 'ready', 'default', 'release.add', -1);
INSERT INTO public.asyncjobs_counts VALUES (14, 'ready', 'default', 'release.add', 1);
INSERT INTO public.asyncjobs_counts VALUES (15, 'scheduled', 'default', 'release.add', 1);
INSERT INTO public.asyncjobs_counts VALUES (16, 'blocked', 'default', 'release.guarded', 2);
INSERT INTO public.asyncjobs_counts VALUES (17, 'ready', 'paused', 'release.add', 1);
INSERT INTO public.asyncjobs_counts VALUES (18, 'ready', 'default', 'release.measure', 1);
INSERT INTO public.asyncjobs_counts VALUES (19, 'ready', 'default', 'release.add', 1);
INSERT INTO public.asyncjobs_history VALUES (1, 4, 1, 2, 0, 1799426628012050, '{"kind":"attempt","status":"failed","finished_at":1799426628012050,"started_at":1799426627998666,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"ready_at":1799426627998666,"worker":"vm:10347"}');
INSERT INTO public.asyncjobs_history VALUES (2, 9, 1, 7, 0, 1799426628036785, '{"kind":"attempt","status":"failed","finished_at":1799426628036785,"started_at":1799426628032830,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"ready_at":1799426628032830,"worker":"vm:10347"}');
INSERT INTO public.asyncjobs_history VALUES (3, 18, 1, 15, 0, 1799426628056839, '{"kind":"attempt","status":"failed","finished_at":1799426628056839,"started_at":1799426628049604,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"ready_at":1799426628049604,"worker":"vm:10347"}');
INSERT INTO public.asyncjobs_history VALUES (4, 30, 1, 27, 0, 1799426628079855, '{"kind":"attempt","status":"failed","finished_at":1799426628079855,"started_at":1799426628072278,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"ready_at":1799426628072278,"worker":"vm:10347"}');
INSERT INTO public.asyncjobs_meta VALUES ('identity', 1428743921731339427);
INSERT INTO public.asyncjobs_meta VALUES ('retired_id', 0);
INSERT INTO public.asyncjobs_meta VALUES ('version', 2);
INSERT INTO public.asyncjobs_meta VALUES ('trends_folded_at', 1799426628090806);
INSERT INTO public.asyncjobs_nodes VALUES (1, 4257614371746060337, NULL, NULL, 0, 'completed', 5, NULL, NULL, NULL, 127747644612960228, NULL, 'job', 'release.echo', 'default', 0, 1799426627937173, 1799426627968328, 1799426627974419, 'completed', NULL, '{"outcome":"completed","completed":1,"attempts":1,"worker":"vm:10347","progress":0.0,"returned":true}', '{"tags":["invoices"]}', '{"invoice":{"amount":"9.90","sent":"2027-01-02T00:00:00Z"}} ', '{"amount":"9.90","sent":"2027-01-02T00:00:00Z"}', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (5, 3217108087632313809, NULL, 2, 2, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799426627982648, NULL, NULL, NULL, NULL, '{}', '{"previous":["a"]}', '{"b":1} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (3, 5364271528987833661, 2, 2, 0, 'completed', 5, NULL, NULL, NULL, 56627705351403398, 1, 'job', 'release.add', 'default', 0, 1799426627982648, 1799426627986074, 1799426627998666, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799426627982648,"attempts":1,"worker":"vm:10347","progress":0.0,"returned":true}', '{}', '{"a":1,"b":2} ', '3', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (8, 1106219175534747262, 7, 7, 0, 'completed', 5, NULL, NULL, NULL, 113800494880613772, 1, 'job', 'release.add', 'default', 0, 1799426628028399, 1799426628030430, 1799426628032830, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799426628028399,"attempts":1,"worker":"vm:10347","progress":0.0,"returned":true}', '{}', '{"a":2,"b":2} ', '4', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (4, 4391099775195860404, 2, 2, 1, 'failed', 5, NULL, NULL, NULL, 55093433144567582, 2, 'job', 'release.fragile', 'default', 0, 1799426627982648, 1799426628012050, 1799426628019317, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"failed":1,"input":3,"run_at":1799426628012050,"attempts":2,"failures":2,"is_backing_off":true,"worker":"vm:10347","progress":0.0,"has_checkpoint":true}', '{"previous":["value"]}', '{} ', NULL, '{"row":7}', '');
INSERT INTO public.asyncjobs_nodes VALUES (6, 841511957617352061, 2, 2, -1, 'completed', 5, NULL, NULL, NULL, 29801693043233784, NULL, 'job', 'release.add', 'default', 0, 1799426627982648, 1799426628019317, 1799426628022708, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799426628019317,"attempts":1,"worker":"vm:10347","progress":0.0,"returned":true}', '{}', '{"a":0,"b":0} ', '0', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (2, 6125994995695475791, NULL, NULL, 0, 'failed', 5, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1799426627982648, 1799426627986074, 1799426628022708, 'failed', NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"total":3,"completed":1,"failed":1,"cancelled":1,"size":3,"ended":2,"source":3,"cancel":{"members":2},"callbacks":{"next":1,"due":"catch","input":6},"dispatched":{},"cursor":3,"next_input":3}', '{"callbacks":["finally"]}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (18, -2088260687688213858, 12, 15, 2, 'failed', 5, NULL, NULL, NULL, 66509560792880618, 3, 'job', 'release.fragile', 'default', 0, 1799426628049604, 1799426628056839, 1799426628062013, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"failed":1,"run_at":1799426628056839,"attempts":2,"failures":2,"is_backing_off":true,"worker":"vm:10347","progress":0.0,"has_checkpoint":true}', '{}', '{"value":0} ', NULL, '{"row":7}', '');
INSERT INTO public.asyncjobs_nodes VALUES (16, 7574165234894204749, 12, 15, 0, 'completed', 5, NULL, NULL, NULL, 9642093225902614, 1, 'job', 'release.add', 'default', 0, 1799426628049604, 1799426628049604, 1799426628052635, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799426628049604,"attempts":1,"worker":"vm:10347","progress":0.0,"returned":true}', '{}', '{"a":0,"b":100} ', '100', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (17, 2045413230554470369, 12, 15, 1, 'completed', 5, NULL, NULL, NULL, 9642093225902614, 2, 'job', 'release.add', 'default', 0, 1799426628049604, 1799426628049604, 1799426628052635, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799426628049604,"attempts":1,"worker":"vm:10347","progress":0.0,"returned":true}', '{}', '{"a":1,"b":100} ', '101', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (9, -2966143502700235562, 7, 7, 1, 'failed', 5, NULL, NULL, NULL, 121939925294981960, 2, 'job', 'release.fragile', 'default', 0, 1799426628028399, 1799426628036785, 1799426628041367, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"failed":1,"run_at":1799426628036785,"attempts":2,"failures":2,"is_backing_off":true,"worker":"vm:10347","progress":0.0,"has_checkpoint":true}', '{}', '{"value":1} ', NULL, '{"row":7}', '');
INSERT INTO public.asyncjobs_nodes VALUES (7, 4824153318917292771, NULL, NULL, 0, 'completed_with_failures', 5, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1799426628028399, 1799426628030430, 1799426628041367, 'flawed', NULL, '{"outcome":"completed","total":2,"completed":1,"failed":1,"allowed_failures":1,"size":2,"ended":2,"has_failure":true,"cursor":2,"released":2,"members_failed":1}', '{"allow_failures":true,"concurrency":1,"as_tuple":true}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (15, 7948269790856872976, 12, 12, 0, 'failed', 5, NULL, NULL, NULL, 0, 1, 'batch', 'batch', 'default', 0, 1799426628049604, 1799426628049604, 1799426628062013, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"total":3,"completed":2,"failed":1,"size":3,"ended":3,"run_at":1799426628049604,"cancel":{"members":2},"cursor":3,"released":3}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (12, 2256774819537678303, NULL, NULL, 0, 'failed', 5, NULL, NULL, NULL, 10129777799728436, NULL, 'job', 'release.fan_out', 'default', 0, 1799426628044658, 1799426628046858, 1799426628062013, 'fanned out', NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"total":4,"completed":3,"failed":1,"size":1,"ended":1,"cancel":{"members":2},"cursor":1,"attempts":1,"worker":"vm:10347","progress":0.0,"returned":true,"returned_plan":true}', '{}', '{"count":2} ', '', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (28, -8397725149149290868, 27, 27, 0, 'completed', 5, NULL, NULL, NULL, 77407876404790502, 1, 'job', 'release.add', 'default', 0, 1799426628065517, 1799426628068383, 1799426628072278, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799426628065517,"step":"first","run":{},"attempts":1,"worker":"vm:10347","progress":0.0,"returned":true}', '{}', '{"a":3,"b":3} ', '6', NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (30, -8595954147328139952, 27, 27, 1, 'failed', 5, NULL, NULL, NULL, 22723934365091192, 2, 'job', 'release.fragile', 'default', 0, 1799426628072278, 1799426628079855, 1799426628085190, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"failed":1,"input":28,"run_at":1799426628079855,"step":"second","run":{},"attempts":2,"failures":2,"is_backing_off":true,"worker":"vm:10347","progress":0.0,"has_checkpoint":true}', '{"previous":["value"]}', '{} ', NULL, '{"row":7}', '');
INSERT INTO public.asyncjobs_nodes VALUES (27, -4854089652786463652, NULL, NULL, 0, 'stopped', 3, 'h27', NULL, NULL, 0, NULL, 'flow', 'flow', 'default', 0, 1799426628065517, 1799426628068383, NULL, 'stopped', NULL, '{"total":2,"completed":1,"failed":1,"size":2,"ended":2,"dispatched":{"stopped":true},"todo":[1],"visiting":1,"at_step":"second","latest":1,"next_input":28,"inputs":{"first":null,"second":28},"open_failures":{"second":1},"errors":{"second":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"}}}', '{"routes":[{"step":"first","next":"second"},{"step":"second","next":"third","on":[["FAILED",{"how":"stop"}]]},{"step":"third"}]}', '{"first":{"kind":"job","name":"release.add","queue":"default","priority":0,"spec":{},"args":"{\"a\":3,\"b\":3} "},"second":{"kind":"job","name":"release.fragile","queue":"default","priority":0,"spec":{"previous":["value"]},"args":"{} "},"third":{"kind":"job","name":"release.add","queue":"default","priority":0,"spec":{"previous":["a"]},"args":"{\"b\":1} "}}', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (37, 6889320154714269650, NULL, NULL, 0, 'pending', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1799426628149770, NULL, NULL, 'pending', NULL, '{"total":2,"size":2,"active":1,"cursor":1}', '{"callbacks":["then"]}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (38, 6955688152107107790, 37, 37, 0, 'pending', 1, 'rdefault	release.add', NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799426628149770, NULL, NULL, NULL, NULL, '{"run_at":1799426628149770}', '{}', '{"a":4,"b":4} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (39, -5187337511239250224, NULL, 37, 1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799426628149770, NULL, NULL, NULL, NULL, '{}', '{"previous":["a"]}', '{"b":1} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (40, 4718239644353618483, NULL, 37, -1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799426628149770, NULL, NULL, NULL, NULL, '{}', '{"previous":["a"]}', '{"b":50} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (41, -7715831829390780043, NULL, NULL, 0, 'pending', 1, 'ddefault	release.add', 4102444800000000, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799426628165879, NULL, NULL, 'delayed', NULL, '{"run_at":4102444800000000}', '{"at":4102444800000000}', '{"a":5,"b":5} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (45, -2447074961574306273, NULL, NULL, 0, 'pending', 3, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1799426628167976, NULL, NULL, 'gated', NULL, '{"total":2,"size":2,"active":2,"cursor":2,"released":2}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (46, -2287315232887252155, 45, 45, 0, 'pending', 1, 'gunique:a0a9bb3fa3b68fd5eccfcc7a80ac87cc:release.guarded', NULL, NULL, 0, NULL, 'job', 'release.guarded', 'default', 0, 1799426628167976, NULL, NULL, NULL, NULL, '{"run_at":1799426628167976}', '{"gates":[{"kind":"unique","name":"unique:a0a9bb3fa3b68fd5eccfcc7a80ac87cc:release.guarded"},{"kind":"turnstile","name":"turnstile::23800d56e37d4245fc65c2d5e52dd114"},{"kind":"limit","name":"limit::release.guarded"},{"kind":"rate","name":"rate::release.guarded","size":100,"period":1000000}]}', '{"number":1} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (47, 5212817483374740547, 45, 45, 1, 'pending', 1, 'gunique:d44ff72ddf4ddecf5e8b5a0c185a69f1:release.guarded', NULL, NULL, 0, NULL, 'job', 'release.guarded', 'default', 0, 1799426628167976, NULL, NULL, NULL, NULL, '{"run_at":1799426628167976}', '{"gates":[{"kind":"unique","name":"unique:d44ff72ddf4ddecf5e8b5a0c185a69f1:release.guarded"},{"kind":"turnstile","name":"turnstile::23800d56e37d4245fc65c2d5e52dd114"},{"kind":"limit","name":"limit::release.guarded"},{"kind":"rate","name":"rate::release.guarded","size":100,"period":1000000}]}', '{"number":2} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (48, -1697598530161999539, NULL, NULL, 0, 'pending', 1, 'rpaused	release.add', NULL, NULL, 0, NULL, 'job', 'release.add', 'paused', 0, 1799426628170295, NULL, NULL, 'paused', NULL, '{}', '{"queue":"paused"}', '{"a":6,"b":6} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (51, 7360476255489602103, NULL, NULL, 0, 'pending', 1, 'rdefault	release.measure', NULL, NULL, 0, NULL, 'job', 'release.measure', 'default', 0, 1799426628171839, NULL, NULL, 'large', NULL, '{}', '{}', NULL, NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (52, 2260500106845429920, NULL, NULL, 0, 'cancelling', 4, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799426628173843, NULL, NULL, 'cancelling', NULL, '{"outcome":"cancelled","cancelled":1,"active":1,"cancel":{"own":2,"progress":0.0},"dispatched":{"finalizers":1}}', '{"callbacks":["finally"]}', '{"a":7,"b":7} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_nodes VALUES (53, 5771267205798562360, 52, 52, -1, 'pending', 1, 'rdefault	release.add', NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799426628173843, NULL, NULL, NULL, NULL, '{"run_at":1799426628176498}', '{}', '{"a":8,"b":8} ', NULL, NULL, '');
INSERT INTO public.asyncjobs_pauses VALUES ('paused');
INSERT INTO public.asyncjobs_permits VALUES (1, 'unique:a0a9bb3fa3b68fd5eccfcc7a80ac87cc:release.guarded', 1, 0, 0, NULL, NULL, 1799426628167976, 0);
INSERT INTO public.asyncjobs_permits VALUES (2, 'unique:d44ff72ddf4ddecf5e8b5a0c185a69f1:release.guarded', 1, 0, 0, NULL, NULL, 1799426628167976, 0);
INSERT INTO public.asyncjobs_schedules VALUES (1, 'leap day', '0 0 29 2 * UTC', 1835395200000000, NULL, NULL, 0, NULL, 1, 0, 'once', 0, 214, 'release.add', '{"plan":{"kind":"job","name":"release.add","queue":"default","priority":0,"spec":{},"args":"{\"a\":9,\"b\":9} "},"unique_key":null,"key":null,"origin":null}');
INSERT INTO public.asyncjobs_tags VALUES ('invoices', 1);
INSERT INTO public.asyncjobs_trends VALUES (300000000, 5998088, 'job:release.echo', 1, 0, '[{"59":1},{"30":1}]');
INSERT INTO public.asyncjobs_trends VALUES (300000000, 5998088, 'queue:default', 8, 8, '[{"59":1,"46":1,"0":11,"43":1,"44":1,"45":1},{"30":1,"28":1,"50":1,"46":2,"25":2,"21":2,"43":1,"45":3,"31":1,"17":1,"47":1}]');
INSERT INTO public.asyncjobs_trends VALUES (300000000, 5998088, 'job:release.add', 6, 0, '[{"46":1,"0":3,"43":1,"45":1},{"28":1,"25":2,"21":2,"17":1}]');
INSERT INTO public.asyncjobs_trends VALUES (300000000, 5998088, 'job:release.fragile', 0, 8, '[{"0":8},{"50":1,"46":2,"43":1,"45":3,"47":1}]');
INSERT INTO public.asyncjobs_trends VALUES (300000000, 5998088, 'job:release.fan_out', 1, 0, '[{"44":1},{"31":1}]');
INSERT INTO public.asyncjobs_trends VALUES (3600000000, 499840, 'job:release.echo', 1, 0, '[{"59":1},{"30":1}]');
INSERT INTO public.asyncjobs_trends VALUES (3600000000, 499840, 'queue:default', 8, 8, '[{"59":1,"46":1,"0":11,"43":1,"44":1,"45":1},{"30":1,"28":1,"50":1,"46":2,"25":2,"21":2,"43":1,"45":3,"31":1,"17":1,"47":1}]');
INSERT INTO public.asyncjobs_trends VALUES (3600000000, 499840, 'job:release.add', 6, 0, '[{"46":1,"0":3,"43":1,"45":1},{"28":1,"25":2,"21":2,"17":1}]');
INSERT INTO public.asyncjobs_trends VALUES (3600000000, 499840, 'job:release.fragile', 0, 8, '[{"0":8},{"50":1,"46":2,"43":1,"45":3,"47":1}]');
INSERT INTO public.asyncjobs_trends VALUES (3600000000, 499840, 'job:release.fan_out', 1, 0, '[{"44":1},{"31":1}]');
INSERT INTO public.asyncjobs_trends VALUES (21600000000, 83306, 'job:release.echo', 1, 0, '[{"59":1},{"30":1}]');
INSERT INTO public.asyncjobs_trends VALUES (21600000000, 83306, 'queue:default', 8, 8, '[{"59":1,"46":1,"0":11,"43":1,"44":1,"45":1},{"30":1,"28":1,"50":1,"46":2,"25":2,"21":2,"43":1,"45":3,"31":1,"17":1,"47":1}]');
INSERT INTO public.asyncjobs_trends VALUES (21600000000, 83306, 'job:release.add', 6, 0, '[{"46":1,"0":3,"43":1,"45":1},{"28":1,"25":2,"21":2,"17":1}]');
INSERT INTO public.asyncjobs_trends VALUES (21600000000, 83306, 'job:release.fragile', 0, 8, '[{"0":8},{"50":1,"46":2,"43":1,"45":3,"47":1}]');
INSERT INTO public.asyncjobs_trends VALUES (21600000000, 83306, 'job:release.fan_out', 1, 0, '[{"44":1},{"31":1}]');
SELECT pg_catalog.setval('public.asyncjobs_counts_id_seq', 19, true);
SELECT pg_catalog.setval('public.asyncjobs_history_id_seq', 4, true);
SELECT pg_catalog.setval('public.asyncjobs_ids', 53, true);
SELECT pg_catalog.setval('public.asyncjobs_permits_id_seq', 2, true);
SELECT pg_catalog.setval('public.asyncjobs_samples_id_seq', 1, true);
SELECT pg_catalog.setval('public.asyncjobs_schedules_id_seq', 1, true);
SELECT pg_catalog.setval('public.asyncjobs_signals_id_seq', 1, false);
SELECT pg_catalog.setval('public.asyncjobs_tickets_id_seq', 1, false);
SELECT pg_catalog.setval('public.asyncjobs_undos_id_seq', 1, false);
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
