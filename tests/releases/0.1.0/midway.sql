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
INSERT INTO public.asyncjobs_activity VALUES (31557600, 4170072723109250261, 9, 9);
INSERT INTO public.asyncjobs_history VALUES (12, 1, '{"kind":"attempt","status":"pending","finished_at":1893456000000000,"started_at":1893456000000000,"attempt":1,"note":"snoozed"}');
INSERT INTO public.asyncjobs_history VALUES (11, 1, '{"kind":"attempt","status":"failed","finished_at":1893456000000000,"started_at":1893456000000000,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (14, 1, '{"kind":"attempt","status":"failed","finished_at":1893456000000000,"started_at":1893456000000000,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (17, 1, '{"kind":"attempt","status":"failed","finished_at":1893456000000000,"started_at":1893456000000000,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (15, 0, '{"kind":"run","status":"failed","finished_at":1893456000000000,"started_at":1893456000000000,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (15, 0, '{"kind":"restart","status":"failed","finished_at":1893456000000000,"run":1}');
INSERT INTO public.asyncjobs_history VALUES (17, 0, '{"kind":"run","status":"failed","finished_at":1893456000000000,"started_at":1893456000000000,"attempt":2,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (17, 0, '{"kind":"restart","status":"failed","finished_at":1893456000000000,"run":1}');
INSERT INTO public.asyncjobs_history VALUES (17, 1, '{"kind":"attempt","status":"failed","finished_at":1893456000000000,"started_at":1893456000000000,"run":1,"parent_run":1,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (15, 0, '{"kind":"run","status":"failed","finished_at":1893456000000000,"started_at":1893456000000000,"run":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (15, 0, '{"kind":"restart","status":"failed","finished_at":1893456000000000,"run":2}');
INSERT INTO public.asyncjobs_history VALUES (17, 0, '{"kind":"run","status":"failed","finished_at":1893456000000000,"started_at":1893456000000000,"run":1,"parent_run":1,"attempt":2,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_history VALUES (17, 0, '{"kind":"restart","status":"failed","finished_at":1893456000000000,"run":2}');
INSERT INTO public.asyncjobs_history VALUES (17, 1, '{"kind":"attempt","status":"failed","finished_at":1893456000000000,"started_at":1893456000000000,"run":2,"parent_run":2,"attempt":1,"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"}}');
INSERT INTO public.asyncjobs_meta VALUES ('identity', 1513062682878189047);
INSERT INTO public.asyncjobs_meta VALUES ('retired_id', 0);
INSERT INTO public.asyncjobs_meta VALUES ('version', 1);
INSERT INTO public.asyncjobs_nodes VALUES (2, 392083827485248556, NULL, NULL, 0, 'pending', 1, 'glimit::door', NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, 'at a limit', NULL, '{"fingerprint":"a1badfb99700ac2905bd06e91c49b2c9"}', '{"gates":[{"name":"limit::door","size":1}]}', '{"a":2,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (1, 1635581663346529616, NULL, NULL, 0, 'running', 2, NULL, NULL, 4170072723109250261, 1, NULL, 'job', 'release.long', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'running', NULL, '{"places":1,"checkpointed":true,"progress":0.5,"message":"half","fingerprint":"adaf94f7db78f8a2e7fe4753ac983850"}', '{"tags":["long"],"gates":[{"name":"limit::door","size":1}]}', '{"value":1}', NULL, '1000');
INSERT INTO public.asyncjobs_nodes VALUES (6, 6152209400420394834, NULL, NULL, 0, 'pending', 1, 'glimit::room', NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1893456000000000, NULL, NULL, 'plan at a limit', NULL, '{"size":1,"fingerprint":"5c3c9741139154e858e3d69eb885c234"}', '{"gates":[{"name":"limit::room","size":1}]}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (7, -6829919969719507583, NULL, 6, 0, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{}', '{}', '{"a":4,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (4, 7258027734753049205, 3, 3, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1893456000000000, 1893456000000000, 1893456000000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1893456000000000,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":3,"b":0}', '3', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (3, -3508284012192312752, NULL, NULL, 0, 'running', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'holding a limit', NULL, '{"total":2,"completed":1,"carry":4,"source":4,"places":1,"size":2,"cursor":2,"active":1,"ended":1,"fingerprint":"d1f7028192b4f52eb846516686e60bcf"}', '{"gates":[{"name":"limit::room","size":1}]}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (10, 7665145769505218425, 8, 8, 1, 'pending', 1, 'grate::release.rated', NULL, NULL, 0, NULL, 'job', 'release.rated', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{"run_at":1893456000000000}', '{"gates":[{"name":"rate::release.rated","size":1,"per":3600000000}]}', '{"value":6}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (5, 7779200210646768116, 3, 3, 1, 'running', 2, NULL, NULL, 4170072723109250261, 1, NULL, 'job', 'release.long', 'default', 0, 1893456000000000, 1893456000000000, NULL, NULL, NULL, '{"input":4,"run_at":1893456000000000,"checkpointed":true,"progress":0.5,"message":"half"}', '{"previous":["value"]}', '{}', NULL, '1000');
INSERT INTO public.asyncjobs_nodes VALUES (9, -6213518119797559403, 8, 8, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.rated', 'default', 0, 1893456000000000, 1893456000000000, 1893456000000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1893456000000000,"attempts":1,"returned":true,"progress":0.0}', '{"gates":[{"name":"rate::release.rated","size":1,"per":3600000000}]}', '{"value":5}', '5', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (8, 9172607443659540248, NULL, NULL, 0, 'running', 3, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'at a rate', NULL, '{"total":2,"completed":1,"size":2,"cursor":2,"active":1,"ended":1,"released":2,"fingerprint":"dbdd0f78e6d054369a780253e5bfb9c0"}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (13, -5008190218391898036, NULL, NULL, 0, 'pending', 1, 'runserved	release.add', 1893459600000000, NULL, 0, NULL, 'job', 'release.add', 'unserved', 0, 1893456000000000, NULL, NULL, 'expiring', NULL, '{"deadline":1893459600000000,"fingerprint":"175c706b06485ec94a39b6eec29019e5"}', '{"queue":"unserved","expires_after":3600000000}', '{"a":8,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (12, 2971168470102156491, NULL, NULL, 0, 'pending', 1, 'ddefault	release.doze', 1893459600000000, NULL, 1, NULL, 'job', 'release.doze', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'snoozed', NULL, '{"run_at":1893459600000000,"attempts":1,"postponed":"snooze","progress":0.0,"fingerprint":"cff6ee964c7cf8c75337ba704d8e63a8"}', '{}', '{}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (11, -773140035151820741, NULL, NULL, 0, 'pending', 1, 'bdefault	release.fragile', 1893459600000000, NULL, 1, NULL, 'job', 'release.fragile', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'backing off', NULL, '{"error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"run_at":1893459600000000,"attempts":1,"failures":1,"postponed":"backoff","checkpointed":true,"progress":0.0,"fingerprint":"a46e8f93c0df181f509b738c9c827b84"}', '{"backoff":[3600.0]}', '{"value":7}', NULL, '{"row":7}');
INSERT INTO public.asyncjobs_nodes VALUES (20, -7356178091277490087, NULL, 18, 1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{}', '{"previous":["a"]}', '{"b":1}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (16, -5054192615975551882, 15, 15, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1893456000000000, 1893456000000000, 1893456000000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1893456000000000,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":9,"b":0}', '9', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (23, -6108548706840837979, NULL, 21, 1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{}', '{}', '{"a":12,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (24, -3127290940178979161, NULL, 21, -1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{}', '{}', '{"a":13,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (27, -8521190787886628517, NULL, 25, 1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{}', '{"previous":["a"]}', '{"b":1}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (22, 4812029022500172308, 21, 21, 0, 'running', 2, NULL, NULL, 4170072723109250261, 1, NULL, 'job', 'release.long', 'default', 0, 1893456000000000, 1893456000000000, NULL, NULL, NULL, '{"run_at":1893456000000000,"checkpointed":true,"progress":0.5,"message":"half"}', '{}', '{"value":11}', NULL, '1000');
INSERT INTO public.asyncjobs_nodes VALUES (17, 4774780490652034918, 15, 15, 1, 'failed', 5, NULL, NULL, NULL, 6, 4, 'job', 'release.fragile', 'default', 0, 1893456000000000, 1893456000000000, 1893456000000000, NULL, NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"failed":1,"input":16,"run_at":1893456000000000,"attempts":2,"failures":2,"postponed":"backoff","checkpointed":true,"progress":0.0,"run":2,"parent_run":2,"redo":2,"prompt":true}', '{"previous":["value"]}', '{}', NULL, '{"row":7}');
INSERT INTO public.asyncjobs_nodes VALUES (18, -3006623775578177738, NULL, NULL, 0, 'cancelled', 5, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1893456000000000, NULL, 1893456000000000, 'cancelled', NULL, '{"outcome":"cancelled","total":2,"cancelled":2,"cancel":2,"frozen_progress":0.0,"size":2,"cursor":2,"ended":1,"fingerprint":"44f121a33911ff2758258f451a24d8db"}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (19, -4306783387420991789, 18, 18, 0, 'cancelled', 5, NULL, NULL, NULL, 0, 1, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, 1893456000000000, NULL, NULL, '{"outcome":"cancelled","cancelled":1,"run_at":1893459600000000}', '{"delay":3600000000}', '{"a":10,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (21, 7727301863113037911, NULL, NULL, 0, 'cancelling', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'cancelling', NULL, '{"outcome":"cancelled","total":2,"cancel":1,"frozen_progress":0.25,"size":2,"cursor":1,"active":1,"fingerprint":"559a8701ebd485bd1283a1e878c3ef70"}', '{"callbacks":["finally"]}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (29, -4306053487406289759, 28, 28, 0, 'pending', 1, 'ddefault	release.add', 1893459600000000, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{"run_at":1893459600000000}', '{"delay":3600000000}', '{"a":15,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (26, -7572888681188295601, 25, 25, 0, 'running', 2, NULL, NULL, 4170072723109250261, 1, NULL, 'job', 'release.long', 'default', 0, 1893456000000000, 1893456000000000, NULL, NULL, NULL, '{"run_at":1893456000000000,"checkpointed":true,"progress":0.5,"message":"half"}', '{}', '{"value":14}', NULL, '1000');
INSERT INTO public.asyncjobs_nodes VALUES (14, 6105557965955309854, NULL, NULL, 0, 'failed', 5, NULL, NULL, NULL, 2, NULL, 'job', 'release.fragile', 'default', 0, 1893456000000000, 1893456000000000, 1893456000000000, 'failed', NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"failed":1,"run_at":1893456000000000,"attempts":2,"failures":2,"postponed":"backoff","checkpointed":true,"progress":0.0,"fingerprint":"5f54205cbbf42194f35a1d9a73be62e4"}', '{}', '{"value":0}', NULL, '{"row":7}');
INSERT INTO public.asyncjobs_nodes VALUES (32, 838429272473569888, NULL, 30, -2, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{}', '{}', '{"a":17,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (30, -5426217503126703515, NULL, NULL, 0, 'running', 4, NULL, NULL, NULL, 1, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'in a callback', NULL, '{"outcome":"completed","completed":1,"carry":30,"attempts":1,"returned":true,"progress":0.0,"active":1,"due_role":"then","fingerprint":"c1bc8c7a9ffa78a5565e4df6f7ecfa4b"}', '{"callbacks":["then","finally"]}', '{"a":16,"b":0}', '16', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (37, -7079165479203408403, NULL, 35, 1, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{}', '{}', '{"a":22,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (31, 4835355616640547666, 30, 30, -1, 'running', 2, NULL, NULL, 4170072723109250261, 1, NULL, 'job', 'release.long', 'default', 0, 1893456000000000, 1893456000000000, NULL, NULL, NULL, '{"input":30,"run_at":1893456000000000,"checkpointed":true,"progress":0.5,"message":"half"}', '{"previous":["value"]}', '{}', NULL, '1000');
INSERT INTO public.asyncjobs_nodes VALUES (34, -7750654381163619303, 33, 33, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1893456000000000, 1893456000000000, 1893456000000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1893456000000000,"attempts":1,"returned":true,"progress":0.0,"step":"first"}', '{}', '{"a":18,"b":0}', '18', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (33, -7690561510310101040, NULL, NULL, 0, 'running', 3, NULL, NULL, NULL, 0, NULL, 'flow', 'flow', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'flow', NULL, '{"total":2,"completed":1,"carry":34,"source":34,"size":2,"active":1,"ended":1,"flow":{"todo":[1],"visiting":1,"step":"second","current":0,"input":34,"inputs":{"first":null,"second":34}},"fingerprint":"71a602d38e00d59eb81f3f94daef13cd"}', '{"routes":[{"step":"first","next":"second"},{"step":"second","next":"third"},{"step":"third"}]}', '{"first":{"kind":"job","name":"release.add","queue":"default","priority":0,"spec":{},"args":"{\"a\":18,\"b\":0}"},"second":{"kind":"job","name":"release.long","queue":"default","priority":0,"spec":{"previous":["value"]},"args":"{}"},"third":{"kind":"job","name":"release.add","queue":"default","priority":0,"spec":{"previous":["a"]},"args":"{\"b\":1}"}}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (44, -5283394938440519294, 39, 39, 1, 'running', 2, NULL, NULL, 4170072723109250261, 1, NULL, 'job', 'release.long', 'default', 0, 1893456000000000, 1893456000000000, NULL, NULL, NULL, '{"run_at":1893456000000000,"checkpointed":true,"progress":0.5,"message":"half"}', '{}', '{"value":31}', NULL, '1000');
INSERT INTO public.asyncjobs_nodes VALUES (38, 4825113722045018475, 33, 33, 1, 'running', 2, NULL, NULL, 4170072723109250261, 1, NULL, 'job', 'release.long', 'default', 0, 1893456000000000, 1893456000000000, NULL, NULL, NULL, '{"input":34,"run_at":1893456000000000,"checkpointed":true,"progress":0.5,"message":"half","step":"second"}', '{"previous":["value"]}', '{}', NULL, '1000');
INSERT INTO public.asyncjobs_nodes VALUES (43, 2588470904895516148, 35, 41, 1, 'running', 2, NULL, NULL, 4170072723109250261, 1, NULL, 'job', 'release.long', 'default', 0, 1893456000000000, 1893456000000000, NULL, NULL, NULL, '{"run_at":1893456000000000,"checkpointed":true,"progress":0.5,"message":"half"}', '{}', '{"value":21}', NULL, '1000');
INSERT INTO public.asyncjobs_nodes VALUES (45, -3702141399311032576, NULL, 39, 2, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{}', '{}', '{"a":32,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (40, -4897738561819390101, 39, 39, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.grow', 'default', 0, 1893456000000000, 1893456000000000, 1893456000000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1893456000000000,"attempts":1,"returned":true,"progress":0.0}', '{}', '{}', '30', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (42, 3104960823227007075, 35, 41, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1893456000000000, 1893456000000000, 1893456000000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1893456000000000,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":20,"b":0}', '20', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (39, 1485525717898811026, NULL, NULL, 0, 'running', 3, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'grown', NULL, '{"total":3,"completed":1,"size":3,"cursor":2,"active":1,"ended":1,"released":2,"fingerprint":"4b9617d4261b3f1865f79d7160981f98"}', '{"concurrency":1}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (41, -6801239207408302188, 35, 36, 0, 'running', 3, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1893456000000000, 1893456000000000, NULL, NULL, NULL, '{"total":2,"completed":1,"run_at":1893456000000000,"size":2,"cursor":2,"active":1,"ended":1,"released":2}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (15, 1965421310491719083, NULL, NULL, 0, 'failed', 5, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1893456000000000, 1893456000000000, 1893456000000000, 'restarted twice', NULL, '{"outcome":"failed","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"work.py\", line 62, in fragile\n    raise ValueError(\"not yet\")\nValueError: not yet\n","job":"release.fragile"},"total":2,"completed":1,"failed":1,"carry":16,"source":16,"run_at":1893456000000000,"cut":2,"size":2,"cursor":2,"ended":4,"run":2,"redo":2,"prompt":true,"fingerprint":"0866ff5229e69886008c43f017cc6fd8"}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (25, -8297527530031089973, NULL, NULL, 0, 'stopping', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'stopping', NULL, '{"total":2,"size":2,"cursor":1,"active":1,"held":true,"fingerprint":"52956dc976704212192466ad7200af92"}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (28, -1533615152812146574, NULL, NULL, 0, 'stopped', 3, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1893456000000000, NULL, NULL, 'stopped', NULL, '{"size":1,"cursor":1,"active":1,"released":1,"held":true,"fingerprint":"bb393118edd20a4ad38ee451f5ae3b7b"}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (36, -5973724566981534795, 35, 35, 0, 'running', 3, NULL, NULL, NULL, 1, NULL, 'job', 'release.spread', 'default', 0, 1893456000000000, 1893456000000000, NULL, NULL, NULL, '{"total":3,"completed":2,"run_at":1893456000000000,"attempts":1,"returned":true,"continued":true,"progress":0.0,"size":1,"cursor":1,"active":1}', '{}', '{}', '', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (35, -6811457632113496163, NULL, NULL, 0, 'running', 3, NULL, NULL, NULL, 0, NULL, 'chain', 'chain', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'returned', NULL, '{"total":4,"completed":2,"size":2,"cursor":1,"active":1,"fingerprint":"8c35f83b38fa074734fc850ff7c95438"}', '{}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (49, -3623265229619538726, NULL, 46, 2, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{}', '{}', '{"a":42,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (50, 8363754283673769112, NULL, 46, 3, 'pending', 0, NULL, NULL, NULL, 0, NULL, 'job', 'release.add', 'default', 0, 1893456000000000, NULL, NULL, NULL, NULL, '{}', '{}', '{"a":43,"b":0}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (47, -365969202962802585, 46, 46, 0, 'completed', 5, NULL, NULL, NULL, 1, 1, 'job', 'release.add', 'default', 0, 1893456000000000, 1893456000000000, 1893456000000000, NULL, NULL, '{"outcome":"completed","completed":1,"run_at":1893456000000000,"attempts":1,"returned":true,"progress":0.0}', '{}', '{"a":40,"b":0}', '40', NULL);
INSERT INTO public.asyncjobs_nodes VALUES (46, 1721387421173445451, NULL, NULL, 0, 'running', 3, NULL, NULL, NULL, 0, NULL, 'batch', 'batch', 'default', 0, 1893456000000000, 1893456000000000, NULL, 'lazy', NULL, '{"total":4,"completed":1,"size":4,"cursor":2,"active":1,"ended":1,"released":2,"fingerprint":"de89ac168390523550effb2085a6ae51"}', '{"concurrency":1}', NULL, NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (52, -3538435219911624773, NULL, NULL, 0, 'pending', 1, 'ddefault	release.sync', 1893459600000000, NULL, 0, NULL, 'job', 'release.sync', 'default', 0, 1893456000000000, NULL, NULL, NULL, 'unique:aba24fa551c51fe94a2aeb0dfd3f48c2:release.sync', '{"run_at":1893459600000000}', '{"delay":3600000000,"tags":["unique, waiting"],"gates":[{"name":"unique:aba24fa551c51fe94a2aeb0dfd3f48c2:release.sync","size":1}]}', '{"account":"bo"}', NULL, NULL);
INSERT INTO public.asyncjobs_nodes VALUES (48, -4068237495374992129, 46, 46, 1, 'running', 2, NULL, NULL, 4170072723109250261, 1, NULL, 'job', 'release.long', 'default', 0, 1893456000000000, 1893456000000000, NULL, NULL, NULL, '{"run_at":1893456000000000,"checkpointed":true,"progress":0.5,"message":"half"}', '{}', '{"value":41}', NULL, '1000');
INSERT INTO public.asyncjobs_nodes VALUES (51, -3722801865177423540, NULL, NULL, 0, 'running', 2, NULL, NULL, 4170072723109250261, 1, NULL, 'job', 'release.sync', 'default', 0, 1893456000000000, 1893456000000000, NULL, NULL, 'unique:473e0bf13e89840fd6bcad68ddd72c5e:release.sync', '{"places":1,"checkpointed":true,"progress":0.5,"message":"half"}', '{"tags":["unique, running"],"gates":[{"name":"unique:473e0bf13e89840fd6bcad68ddd72c5e:release.sync","size":1}]}', '{"account":"adelaide"}', NULL, '1000');
INSERT INTO public.asyncjobs_places VALUES (2, 'limit::door', 1, 1, 0, NULL);
INSERT INTO public.asyncjobs_places VALUES (5, 'limit::room', 3, 1, 0, NULL);
INSERT INTO public.asyncjobs_places VALUES (8, 'rate::release.rated', 9, 1, 3600000000, 1893459600000000);
INSERT INTO public.asyncjobs_places VALUES (10, 'unique:473e0bf13e89840fd6bcad68ddd72c5e:release.sync', 51, 1, 0, NULL);
INSERT INTO public.asyncjobs_receipts VALUES (2305245376247224113, '2027-01-04 18:33:15.348969+00', false);
INSERT INTO public.asyncjobs_tags VALUES ('long', 1);
INSERT INTO public.asyncjobs_tags VALUES ('unique, running', 51);
INSERT INTO public.asyncjobs_tags VALUES ('unique, waiting', 52);
INSERT INTO public.asyncjobs_workers VALUES (4170072723109250261, '{"host":"host","pid":32276,"started_at":"2027-01-04T18:33:14.336326Z","concurrency":100,"queues":["default"],"jobs":["release.echo","release.add","release.measure","release.fragile","release.fan_out","release.guarded","release.long","release.rated","release.sync","release.doze","release.spread","release.grow"],"schedules":[]}', 1799087595349955, 1);
SELECT pg_catalog.setval('public.asyncjobs_ids', 52, true);
SELECT pg_catalog.setval('public.asyncjobs_places_id_seq', 10, true);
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
