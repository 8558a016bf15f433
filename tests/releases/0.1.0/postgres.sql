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
CREATE TABLE public.asyncjobs_history (
    node bigint NOT NULL,
    attempt bigint NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.asyncjobs_history ALTER COLUMN node SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_history ALTER COLUMN attempt SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_history ALTER COLUMN record SET STATISTICS 0;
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
    claim bigint NOT NULL,
    ordinal bigint,
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    queue text NOT NULL COLLATE pg_catalog."C",
    priority bigint NOT NULL,
    created_at bigint NOT NULL,
    started_at bigint,
    finished_at bigint,
    key text COLLATE pg_catalog."C",
    twin text COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    spec text NOT NULL COLLATE pg_catalog."C",
    args text COLLATE pg_catalog."C",
    result text COLLATE pg_catalog."C",
    checkpoint text COLLATE pg_catalog."C"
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
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN claim SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN ordinal SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN kind SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN name SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN queue SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN priority SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN created_at SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN started_at SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN finished_at SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN twin SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN state SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN spec SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN args SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN result SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_nodes ALTER COLUMN checkpoint SET STATISTICS 0;
CREATE TABLE public.asyncjobs_pauses (
    queue text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.asyncjobs_places (
    id bigint NOT NULL,
    gate text NOT NULL COLLATE pg_catalog."C",
    node bigint,
    size bigint NOT NULL,
    per bigint NOT NULL,
    until bigint
);
ALTER TABLE ONLY public.asyncjobs_places ALTER COLUMN id SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_places ALTER COLUMN gate SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_places ALTER COLUMN node SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_places ALTER COLUMN size SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_places ALTER COLUMN per SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_places ALTER COLUMN until SET STATISTICS 0;
CREATE SEQUENCE public.asyncjobs_places_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.asyncjobs_places_id_seq OWNED BY public.asyncjobs_places.id;
CREATE TABLE public.asyncjobs_receipts (
    id bigint NOT NULL,
    made_at timestamp with time zone DEFAULT now(),
    is_void boolean DEFAULT false
);
CREATE TABLE public.asyncjobs_schedules (
    name text NOT NULL COLLATE pg_catalog."C",
    definition text NOT NULL COLLATE pg_catalog."C",
    next_run bigint NOT NULL,
    last_run bigint,
    last_root bigint,
    skipped bigint NOT NULL,
    last_skipped bigint
);
CREATE TABLE public.asyncjobs_tags (
    tag text NOT NULL COLLATE pg_catalog."C",
    node bigint NOT NULL
);
ALTER TABLE ONLY public.asyncjobs_tags ALTER COLUMN tag SET STATISTICS 0;
ALTER TABLE ONLY public.asyncjobs_tags ALTER COLUMN node SET STATISTICS 0;
CREATE TABLE public.asyncjobs_workers (
    id bigint NOT NULL,
    profile text NOT NULL COLLATE pg_catalog."C",
    beat bigint NOT NULL,
    holds_lock bigint NOT NULL
);
ALTER TABLE ONLY public.asyncjobs_places ALTER COLUMN id SET DEFAULT nextval('public.asyncjobs_places_id_seq'::regclass);
INSERT INTO public.asyncjobs_activity VALUES (29984498, 3810628951373340551, 8, 8);
INSERT INTO public.asyncjobs_arguments VALUES (27, '{"text":"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "}');
INSERT INTO public.asyncjobs_history VALUES (4, 1, '{"kind":"attempt","status":"failed","finished_at":1799069917096868,"started_at":1799069917072550,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (9, 1, '{"kind":"attempt","status":"failed","finished_at":1799069917184089,"started_at":1799069917169381,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (14, 1, '{"kind":"attempt","status":"failed","finished_at":1799069917229948,"started_at":1799069917209325,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (17, 1, '{"kind":"attempt","status":"failed","finished_at":1799069917291062,"started_at":1799069917275158,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_meta VALUES ('identity', 4567033556179406677);
INSERT INTO public.asyncjobs_meta VALUES ('retired_id', 0);
INSERT INTO public.asyncjobs_meta VALUES ('version', 1);
INSERT INTO public.asyncjobs_nodes VALUES (1, -6750952780207446917, NULL, NULL, 0, 'completed', 5, NULL, NULL, NULL, 1, NULL, 'job', 'release.echo', 'default', 0, 1799069917022874, 1799069917022874, 1799069917043933, 'completed', NULL, '{"outcome":"completed","completed":1,"attempts":1,"returned":true,"progress":0.0,"fingerprint":"74d1b47a2ab09b563b7ff2e9db65a412"}', '{"tags":["invoices"]}', '{"invoice":{"amount":"9.90","sent":"2027-01-02T00:00:00Z"}}', '{"amount":"9.90","sent":"2027-01-02T00:00:00Z"}', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (5, -6794016038206454019, NULL, 2, 2, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799069917069098, NULL, NULL, NULL, NULL, '{}', '{"previous":["a"]}', '{"b":1}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (3, 4710780487440595565, 2, 2, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1799069917069098, 1799069917069098, 1799069917072550, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799069917069098,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":1,"b":2}', '3', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (8, 8010221613254028707, 7, 7, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1799069917160013, 1799069917160013, 1799069917169381, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799069917160013,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":2,"b":2}', '4', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (4, -6942548415111699198, 2, 2, 1, 'failed', 5, NULL, NULL, NULL, 2, 2, 'job', 'release.fragile', 'default', 0, 1799069917069098, 1799069917096868, 1799069917129552, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"},"failed":1,"input":3,"run_at":1799069917096868,"attempts":2,"failures":2,"postponed":"backoff","checkpointed":true,"progress":0.0}', '{"previous":["value"]}', '{}', NULL, '{"row":7}');
INSERT INTO public.asyncjobs_nodes VALUES (6, 4615423973828485158, 2, 2, -1, 'completed', 5, NULL, NULL, NULL, 1, NULL, 'job', 'release.add', 'default', 0, 1799069917069098, 1799069917129552, 1799069917146170, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799069917129552,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":0,"b":0}', '0', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (2, 607390009170013866, NULL, NULL, 0, 'failed', 5, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1799069917069098, 1799069917069098, 1799069917146170, 'failed', NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"},"total":3,"completed":1,"failed":1,"cancelled":1,"carry":6,"source":3,"cut":2,"size":3,"cursor":3,"ended":2,"callback":1,"due_role":"catch","fingerprint":"a826932e8aa902e1a4b74b13b7005b7a"}', '{"callbacks":["finally"]}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (14, -1256448984887358328, 10, 11, 2, 'failed', 5, NULL, NULL, NULL, 2, 3, 'job', 'release.fragile', 'default', 0, 1799069917209325, 1799069917229948, 1799069917256776, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"},"failed":1,"run_at":1799069917229948,"attempts":2,"failures":2,"postponed":"backoff","checkpointed":true,"progress":0.0}', '{}', '{"value":0}', NULL, '{"row":7}');
INSERT INTO public.asyncjobs_nodes VALUES (12, 540274645318792129, 10, 11, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1799069917209325, 1799069917209325, 1799069917220054, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799069917209325,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":0,"b":100}', '100', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (13, -5524623110454853423, 10, 11, 1, 'completed', 5, NULL, NULL, NULL, 1, 2, 'job', 'release.add', 'default', 0, 1799069917209325, 1799069917209325, 1799069917220054, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799069917209325,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":1,"b":100}', '101', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (9, -4132075687214472641, 7, 7, 1, 'failed', 5, NULL, NULL, NULL, 2, 2, 'job', 'release.fragile', 'default', 0, 1799069917160013, 1799069917184089, 1799069917194853, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"},"failed":1,"run_at":1799069917184089,"attempts":2,"failures":2,"postponed":"backoff","checkpointed":true,"progress":0.0}', '{}', '{"value":1}', NULL, '{"row":7}');
INSERT INTO public.asyncjobs_nodes VALUES (7, 6789079053778767038, NULL, NULL, 0, 'blemished', 5, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1799069917160013, 1799069917160013, 1799069917194853, 'flawed', NULL, '{"outcome":"completed","total":2,"completed":1,"failed":1,"tolerated":1,"flawed":true,"size":2,"cursor":2,"ended":2,"released":2,"flaws":1,"fingerprint":"80ca7b08d29bcfb12dbbda03297b24d2"}', '{"allow_failures":true,"concurrency":1,"as_tuple":true}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (11, -8289034445810619465, 10, 10, 0, 'failed', 5, NULL, NULL, NULL, 0, 1, 'batch', 'batch', 'default', 0, 1799069917209325, 1799069917209325, 1799069917256776, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"},"total":3,"completed":2,"failed":1,"run_at":1799069917209325,"cut":2,"size":3,"cursor":3,"ended":3,"released":3}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (10, -4519309653845976949, NULL, NULL, 0, 'failed', 5, NULL, NULL, NULL, 1, NULL, 'job', 'release.fan_out', 'default', 0, 1799069917207610, 1799069917207610, 1799069917256776, 'fanned out', NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"},"total":4,"completed":3,"failed":1,"cut":2,"attempts":1,"returned":true,"continued":true,"progress":0.0,"size":1,"cursor":1,"ended":1,"fingerprint":"12aa11562b53434a7913ec7611822041"}', '{}', '{"count":2}', '', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (16, 6133442030334984520, 15, 15, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1799069917267421, 1799069917267421, 1799069917275158, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1799069917267421,"attempts":1,"returned":true,"progress":0.0,"step":"first"}', '{}', '{"a":3,"b":3}', '6', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (17, -4013820211509636453, 15, 15, 1, 'failed', 5, NULL, NULL, NULL, 2, 2, 'job', 'release.fragile', 'default', 0, 1799069917275158, 1799069917291062, 1799069917309054, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"},"failed":1,"input":16,"run_at":1799069917291062,"attempts":2,"failures":2,"postponed":"backoff","checkpointed":true,"progress":0.0,"step":"second"}', '{"previous":["value"]}', '{}', NULL, '{"row":7}');
INSERT INTO public.asyncjobs_nodes VALUES (15, -8573886182972800624, NULL, NULL, 0, 'stopped', 3, 'h15', NULL, NULL, 0, NULL, 'flow', 'flow', 'default', 0, 1799069917267421, 1799069917267421, NULL, 'stopped', NULL, '{"total":2,"completed":1,"failed":1,"carry":16,"size":2,"ended":2,"flow":{"todo":[1],"visiting":1,"step":"second","current":1,"input":16,"failures":{"second":1},"errors":{"second":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 67, in fragile\nValueError: not yet\n","job":"release.fragile"}},"inputs":{"first":null,"second":16}},"held":true,"fingerprint":"8b00eac35a0e8b566d156f95d07c24ce"}', '{"routes":[{"step":"first","next":"second"},{"step":"second","next":"third","on":[["FAILED",{"how":"stop"}]]},{"step":"third"}]}', '{"first":{"kind":"job","name":"release.add","queue":"default","priority":0,"spec":{},"args":"{\"a\":3,\"b\":3}"},"second":{"kind":"job","name":"release.fragile","queue":"default","priority":0,"spec":{"previous":["value"]},"args":"{}"},"third":{"kind":"job","name":"release.add","queue":"default","priority":0,"spec":{"previous":["a"]},"args":"{\"b\":1}"}}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (18, 2821505676897731550, NULL, NULL, 0, 'pending', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1799069917445182, NULL, NULL, 'pending', NULL, '{"total":2,"size":2,"cursor":1,"active":1,"fingerprint":"264c64486bf94a40382f93b69c4c5143"}', '{"callbacks":["then"]}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (19, -2111087197178482526, 18, 18, 0, 'pending', 1, 'rdefault	release.add', NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799069917445182, NULL, NULL, NULL, NULL, '{"run_at":1799069917445182}', '{}', '{"a":4,"b":4}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (20, 1840701202045208908, NULL, 18, 1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799069917445182, NULL, NULL, NULL, NULL, '{}', '{"previous":["a"]}', '{"b":1}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (21, 3856086162126603135, NULL, 18, -1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799069917445182, NULL, NULL, NULL, NULL, '{}', '{"previous":["a"]}', '{"b":50}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (22, 9210483362397915207, NULL, NULL, 0, 'pending', 1, 'ddefault	release.add', 4102444800000000, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799069917460460, NULL, NULL, 'delayed', NULL, '{"run_at":4102444800000000,"fingerprint":"b0a19da4d5cd142945d4df354f9395ea"}', '{"at":4102444800000000}', '{"a":5,"b":5}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (23, -8269859322482947512, NULL, NULL, 0, 'pending', 3, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1799069917463359, NULL, NULL, 'gated', NULL, '{"total":2,"size":2,"cursor":2,"active":2,"released":2,"fingerprint":"accd1cd887ba4537a2c33c11fc3c1efe"}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (24, 2179140832122716098, 23, 23, 0, 'pending', 1, 'gunique:a0a9bb3fa3b68fd5eccfcc7a80ac87cc:release.guarded', NULL, NULL, 0, NULL, 'job', 'release.guarded', 'default', 0, 1799069917463359, NULL, NULL, NULL, NULL, '{"run_at":1799069917463359}', '{"gates":[{"name":"unique:a0a9bb3fa3b68fd5eccfcc7a80ac87cc:release.guarded","size":1},{"name":"turnstile::23800d56e37d4245fc65c2d5e52dd114","size":1},{"name":"limit::release.guarded","size":1},{"name":"rate::release.guarded","size":100,"per":1000000}]}', '{"number":1}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (25, -2245866641057916563, 23, 23, 1, 'pending', 1, 'gunique:d44ff72ddf4ddecf5e8b5a0c185a69f1:release.guarded', NULL, NULL, 0, NULL, 'job', 'release.guarded', 'default', 0, 1799069917463359, NULL, NULL, NULL, NULL, '{"run_at":1799069917463359}', '{"gates":[{"name":"unique:d44ff72ddf4ddecf5e8b5a0c185a69f1:release.guarded","size":1},{"name":"turnstile::23800d56e37d4245fc65c2d5e52dd114","size":1},{"name":"limit::release.guarded","size":1},{"name":"rate::release.guarded","size":100,"per":1000000}]}', '{"number":2}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (26, 1326962394179566578, NULL, NULL, 0, 'pending', 1, 'rpaused	release.add', NULL, NULL, 0, NULL, 'job', 'release.add', 'paused', 0, 1799069917467764, NULL, NULL, 'paused', NULL, '{"fingerprint":"998396f04b75a9ea8163e10d1bbb215f"}', '{"queue":"paused"}', '{"a":6,"b":6}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (27, 460447200806859618, NULL, NULL, 0, 'pending', 1, 'rdefault	release.measure', NULL, NULL, 0, NULL, 'job', 'release.measure', 'default', 0, 1799069917477225, NULL, NULL, 'large', NULL, '{"fingerprint":"6524cbe21b401b85b08181a74c5ad6cc"}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (28, 8381814680840175872, NULL, NULL, 0, 'cancelling', 4, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799069917483279, NULL, NULL, 'cancelling', NULL, '{"outcome":"cancelled","cancelled":1,"cancel":2,"frozen_progress":0.0,"active":1,"shields":1,"fingerprint":"5af73e6eea6e1ae335d0389d6856ee9c"}', '{"callbacks":["finally"]}', '{"a":7,"b":7}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (29, -7912853194087518300, 28, 28, -1, 'pending', 1, 'rdefault	release.add', NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1799069917483279, NULL, NULL, NULL, NULL, '{"run_at":1799069917484642}', '{}', '{"a":8,"b":8}', NULL, NULL);
INSERT INTO public.asyncjobs_pauses VALUES ('paused');
INSERT INTO public.asyncjobs_places VALUES (1, 'pause::paused', NULL, 250, 0, 1799069917426844);
INSERT INTO public.asyncjobs_places VALUES (2, 'unique:a0a9bb3fa3b68fd5eccfcc7a80ac87cc:release.guarded', NULL, 1, 0, 1799069917463359);
INSERT INTO public.asyncjobs_places VALUES (3, 'unique:d44ff72ddf4ddecf5e8b5a0c185a69f1:release.guarded', NULL, 1, 0, 1799069917463359);
INSERT INTO public.asyncjobs_schedules VALUES ('leap day', '0 0 29 2 * UTC', 1835395200000000, NULL, NULL, 0, NULL);
INSERT INTO public.asyncjobs_tags VALUES ('invoices', 1);
SELECT pg_catalog.setval('public.asyncjobs_ids', 29, true);
SELECT pg_catalog.setval('public.asyncjobs_places_id_seq', 3, true);
ALTER TABLE ONLY public.asyncjobs_activity
    ADD CONSTRAINT asyncjobs_activity_pkey PRIMARY KEY (minute, worker);
ALTER TABLE ONLY public.asyncjobs_arguments
    ADD CONSTRAINT asyncjobs_arguments_pkey PRIMARY KEY (node);
ALTER TABLE ONLY public.asyncjobs_meta
    ADD CONSTRAINT asyncjobs_meta_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.asyncjobs_nodes
    ADD CONSTRAINT asyncjobs_nodes_pkey PRIMARY KEY (id) WITH (fillfactor='40');
ALTER TABLE ONLY public.asyncjobs_pauses
    ADD CONSTRAINT asyncjobs_pauses_pkey PRIMARY KEY (queue);
ALTER TABLE ONLY public.asyncjobs_places
    ADD CONSTRAINT asyncjobs_places_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_receipts
    ADD CONSTRAINT asyncjobs_receipts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncjobs_schedules
    ADD CONSTRAINT asyncjobs_schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.asyncjobs_tags
    ADD CONSTRAINT asyncjobs_tags_pkey PRIMARY KEY (tag, node);
ALTER TABLE ONLY public.asyncjobs_workers
    ADD CONSTRAINT asyncjobs_workers_pkey PRIMARY KEY (id);
CREATE INDEX asyncjobs_children ON public.asyncjobs_nodes USING btree (parent, "position") WHERE (parent IS NOT NULL);
CREATE INDEX asyncjobs_claims ON public.asyncjobs_nodes USING btree (root, worker) WHERE (worker IS NOT NULL);
CREATE INDEX asyncjobs_ended ON public.asyncjobs_nodes USING btree (parent, ordinal) WHERE (ordinal IS NOT NULL);
CREATE INDEX asyncjobs_failed ON public.asyncjobs_nodes USING btree (root, id, name) WHERE ((status = 'failed'::text) AND (kind = 'job'::text));
CREATE INDEX asyncjobs_history_of ON public.asyncjobs_history USING btree (node, attempt);
CREATE UNIQUE INDEX asyncjobs_keys ON public.asyncjobs_nodes USING btree (key) WHERE (key IS NOT NULL);
CREATE INDEX asyncjobs_lines ON public.asyncjobs_nodes USING btree (line, priority DESC, id) WHERE (line IS NOT NULL);
CREATE INDEX asyncjobs_places_at ON public.asyncjobs_places USING btree (gate);
CREATE INDEX asyncjobs_places_free ON public.asyncjobs_places USING btree (until) WHERE (until IS NOT NULL);
CREATE INDEX asyncjobs_places_of ON public.asyncjobs_places USING btree (node) WHERE (until IS NULL);
CREATE INDEX asyncjobs_roots ON public.asyncjobs_nodes USING btree (status, id, name, queue) WHERE ((parent IS NULL) AND (worker IS NULL));
CREATE INDEX asyncjobs_tags_of ON public.asyncjobs_tags USING btree (node);
CREATE INDEX asyncjobs_timers ON public.asyncjobs_nodes USING btree (due) WHERE (due IS NOT NULL);
CREATE UNIQUE INDEX asyncjobs_twins ON public.asyncjobs_nodes USING btree (twin) WHERE (twin IS NOT NULL);
